"""The edits that `tune` makes to a saved schedule."""

import pytest

import eggfuse
from eggfuse.options import options_from
from eggfuse.tuning import loops
from eggfuse.tuning.candidates import Donor, grafts, neighbours
from eggfuse.tuning.trees import items_of, spelled
from eggfuse.tuning.versions import SavedRegion, replayed, searched
from support.programs import assert_same, kernel

ROWS = "(For K i :forward (For K (Div j 8) :separate (For K (Mod j 8) :vector (Code a b))))"
SPACED = "(For K (Div i 32) (For K (Mod i 8) (For K (Mod (Div i 8) 4) :unrolled (Code a))))"
PLAIN = "(For K i :forward (For K j (Code a)))"
TWO = "(For K i (Code a)) (For K j (Code b))"


def items(text):
    return items_of(f"(require {text})".replace("K", '"scf.for"'))


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        (ROWS, "vector by 16, not 8", ROWS.replace("8", "16")),
        (ROWS * 2, "vector by 4, not 8, here and elsewhere", ROWS.replace("8", "4") * 2),
        (SPACED, "unrolled by 2, not 4", SPACED.replace("32", "16").replace("4)", "2)")),
        (SPACED, "unrolled by 1, not 4", "(For K (Div i 8) (For K (Mod i 8) (Code a)))"),
        (SPACED, "strips of i by 4, not 8", SPACED.replace("32", "16").replace("8", "4")),
        (
            ROWS,
            "i unrolled and jammed by 2",
            """(For K (Div i 2) :separate :forward (For K (Div j 8) :separate
                 (For K (Mod i 2) :unrolled (For K (Mod j 8) :vector (Code a b)))))""",
        ),
        (PLAIN, "j outside i", "(For K j :forward (For K i (Code a)))"),
        (
            PLAIN,
            "blocks of 64 of j outside i",
            "(For K (Div j 64) :separate :forward (For K i (For K (Mod j 64) (Code a))))",
        ),
        (ROWS, "i cut before b", ROWS.replace("a b", "a") + ROWS.replace("a b", "b")),
        (TWO, "i fused with the loop of b", "(For K (Join i (Among (Code b) j)) (Code a) (Code b))"),
    ],
)
def test_an_edit_to_the_loops(before, change, after):
    assert [tuple(edit.nodes) for edit in loops.edits(items(before)) if edit.change == change] == [
        items(after)
    ]


def test_a_graft_takes_the_nests_with_the_same_statements():
    ours = items("R (For 1 i (Code a)) (For 2 i (Code b)) (For 3 i (Code c))")
    theirs = items("R (For 3 i (Code c)) (For 4 i (Code a b))")
    region = SavedRegion("", ours, {}, False, (), {}, False, {})
    whole, part = grafts(region, theirs, Donor("elsewhere", 1))
    assert (whole.nodes, spelled(part.nodes)) == (theirs, "(R (For 4 i (Code a b)) (For 3 i (Code c)))")


def test_each_neighbour_is_refused_or_gives_the_same_results():
    program = kernel("""
        affine.for i in 0..70, j in 0..70: t[i, j] = x[i, j] * 2
        affine.for i in 1..70, j in 0..69: y[i, j] = y[i - 1, j + 1] + t[i, j] + t[i - 1, j]
    """)
    source, options = eggfuse.Source("a", program), options_from({"target": "x86-64-v3"})
    default = searched(source, options)
    [(name, region)] = default.regions.items()
    texts, refused = {}, 0
    for edit in neighbours(region):
        try:
            version = replayed(source, options, default.edited(name, edit.nodes), tentative=True)
            texts[edit.family] = version.text
        except eggfuse.InputError:
            refused += 1
    assert refused and len(texts) > 2
    for text in texts.values():
        assert_same(program, text)
