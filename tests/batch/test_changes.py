from dataclasses import replace

import pytest

from eggfuse.batch import Record, compare
from eggfuse.commands.main import main
from support.batch import write_tree

OLD = Record("a", "a", "optimized", 3, 2, 30, 20, {"fuse": 1}, input_sha256="in", output_sha256="out")
FAILED = replace(OLD, status="timeout", output_sha256=None)
CHEAPER = replace(OLD, output_sha256="new", cost_after=10, loops_after=1, rules={"fuse": 2})


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (OLD, replace(OLD, seconds=9), "same"),
        (FAILED, FAILED, "same"),
        (OLD, replace(OLD, output_sha256="new"), "changed"),
        (OLD, CHEAPER, "cheaper"),
        (CHEAPER, OLD, "dearer"),
        (OLD, replace(CHEAPER, input_sha256="new"), "other input"),
        (OLD, FAILED, "now fails"),
        (FAILED, OLD, "fixed"),
        (None, OLD, "added"),
        (OLD, None, "removed"),
    ],
)
def test_kinds(old, new, kind):
    before, after = ({"a": record} if record else {} for record in (old, new))
    assert [change.kind for change in compare(before, after)] == [kind]


def test_two_finished_batches_are_compared_without_paths(tmp_path, capsys):
    odd = "[red]\x1b[2J\udcff"
    for folder, record in (("old", OLD), ("new", CHEAPER)):
        write_tree(tmp_path, {f"{folder}/results.jsonl": OLD.line() + replace(record, file=odd).line()})
    assert main(["batch", "--out", str(tmp_path / "new"), "--compare", str(tmp_path / "old")]) == 0
    *_, row, totals = capsys.readouterr().out.splitlines()
    assert " ".join(row.split()) == r"cheaper [red]\x1b[2J\udcff 2 -> 1 20 -> 10 (-50%) fuse +1"
    assert totals == "1 cheaper, 1 same"


def test_a_folder_without_records_is_an_error(tmp_path, capsys):
    assert main(["batch", "--out", str(tmp_path), "--compare", str(tmp_path)]) == 2
    assert "results.jsonl" in capsys.readouterr().err
