"""A region that is too hard to analyse is left alone, and the rest of the file is not."""

from eggfuse import optimize
from support.programs import kernel, loops

TANGLED = kernel("""
    affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n:
        a[(31 * i + 17 * j + (13 * k + l) // 7) % 101, (29 * k + (11 * i + 5 * l) % 23 + j // 3) % 103] += 1
    affine.for i in 0..n, j in 0..n, k in 0..n, l in 0..n:
        a[(37 * l + 19 * k + (7 * j + i) // 5) % 97, (41 * j + (3 * l + 43 * i) % 19 + k // 11) % 89] += 2
""")
EASY = kernel("""
    affine.for i in 0..8: a[i] = x[i] * 2
    affine.for i in 0..8: y[i] = a[i] + 1
""").replace("@kernel", "@easy")


def test_a_region_that_isl_gives_up_on_is_left_alone_with_a_remark():
    text, report = optimize(TANGLED + EASY)
    assert text.startswith(TANGLED)
    assert loops(text.removeprefix(TANGLED)) == ["affine.for"]
    [remark] = [remark for remark in report.remarks if remark.cause == "effort"]
    assert remark.kind == "missed"
    assert remark.place.line <= TANGLED.count("\n")
    assert remark.remedy
