import pytest

from support.programs import KINDS, kernel, loops, optimized
from support.rules import assert_fires, rule_file

GPU_MAPPING = "{mapping = [#gpu.thread<x>]}"


def pair(first, second, kind="scf.for"):
    return kernel(
        f"""
        {kind} i in 0..8 {first}: a[i] = x[i] * 2
        {kind} i in 0..8 {second}: y[i] = a[i] + 1
    """.replace(" :", ":")
    )


def annotated(key):
    """Fusing the first two loops keeps iterations independent, and fusing the last two would not."""
    annotation = f"{{{key} = #llvm.loop_annotation<mustProgress = true>}}"
    return kernel(f"""
        scf.for i in 1..8 {annotation}: a[i] = x[i] * 2
        scf.for i in 1..8 {annotation}: b[i] = a[i] + 1
        scf.for i in 1..8 {annotation}: y[i] = b[i - 1] + b[i]
    """)


@pytest.mark.parametrize("kind", KINDS)
def test_loops_with_equal_attributes_fuse_and_keep_them(kind):
    program = pair('{tag = "a", unit}', '{tag = "a", unit}', kind)
    fused, apart = assert_fires("keep-equal-attributes", program)
    assert (loops(fused), apart) == ([kind], program)
    assert fused.count('} {tag = "a", unit}') == 1


def test_loops_with_one_gpu_mapping_fuse_and_keep_it():
    fused, _ = assert_fires("keep-equal-attributes", pair(GPU_MAPPING, GPU_MAPPING, "scf.forall"))
    assert (loops(fused), fused.count(GPU_MAPPING)) == (["scf.forall"], 1)


@pytest.mark.parametrize("other", ["", "{tag = 2}", "{label = 1}", "{label = 1, tag = 1}"])
def test_loops_with_different_attributes_stay_apart(other):
    for program in (pair("{tag = 1}", other), pair(other, "{tag = 1}")):
        assert optimized(program).text == program


def test_fusion_does_not_make_a_loop_annotation_untrue():
    careful, careless = assert_fires("keep-loop-annotation", annotated("loop_annotation"))
    assert len(loops(careful)) == careful.count("mustProgress") == 2
    assert len(loops(careless)) == 1


def test_fusion_does_not_make_an_llvm_loop_annotation_untrue():
    careful, careless = assert_fires("keep-llvm-loop-annotation", annotated("llvm.loop_annotation"))
    assert len(loops(careful)) == careful.count("mustProgress") == 2
    assert len(loops(careless)) == 1


@pytest.mark.parametrize(
    ("policy", "first", "second", "result"),
    [
        ("max", "{tag = 2}", "{tag = 10}", "{tag = 10}"),
        ("min", "{tag = 2}", "{tag = 10}", "{tag = 2}"),
        ("keep", "", "{tag = 1}", "{tag = 1}"),
        ("concat", "{tag = [1]}", "{tag = [2]}", "{tag = [1, 2]}"),
    ],
)
def test_a_declared_policy_gives_the_fused_loop_its_attribute(policy, first, second, result):
    text = optimized(pair(first, second), rules=[rule_file(f'(attribute "tag" (fuse {policy}))')]).text
    assert loops(text) == ["scf.for"]
    assert f"}} {result}" in text


def test_an_attribute_is_dropped_only_with_a_remark():
    text, report = optimized(pair("{tag = 1}", ""), rules=[rule_file('(attribute "tag" (fuse drop))')])
    assert "tag" not in text
    assert any("`tag` is dropped" in remark.message for remark in report.remarks)
