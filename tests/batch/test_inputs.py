import os
from pathlib import Path

import pytest

from eggfuse.batch import read_records
from eggfuse.batch.inputs import check_outputs, find_inputs
from eggfuse.frontend.source import InputError
from support.batch import obey, read_tree, statuses, write_tree

OUT = Path("out")


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tree(tmp_path, {"a/x.mlir": "ax", "a/deep/y.mlir": "ay", "a/notes.txt": "", "b/x.mlir": "bx"})


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a"], ["deep/y.mlir", "x.mlir"]),
        (["a/notes.txt"], ["notes.txt"]),
        (["a", "b"], ["a/deep/y.mlir", "a/x.mlir", "b/x.mlir"]),
        (["a/x.mlir", "b/x.mlir"], ["a/x.mlir", "b/x.mlir"]),
        (["a", "./a/x.mlir", "b/../a/deep"], ["deep/y.mlir", "x.mlir"]),
        (["a/**/y.mlir"], ["deep/y.mlir"]),
        (["*/x.mlir"], ["a/x.mlir", "b/x.mlir"]),
        (["a/d*"], ["deep/y.mlir"]),
    ],
)
def test_names_mirror_the_tree(paths, names):
    assert list(find_inputs(paths, OUT)) == names


@pytest.mark.parametrize(("path", "cause"), [("c", "no such"), ("a/*.ll", "no match"), ("empty", "no .mlir")])
def test_nothing_to_do_is_an_error(path, cause):
    os.mkdir("empty")
    with pytest.raises(InputError, match=cause):
        find_inputs([path], OUT)


def test_two_files_that_would_share_a_name_are_refused():
    os.symlink("../a/deep", "b/link")
    with pytest.raises(InputError, match="cannot be mirrored"):
        find_inputs(["b/x.mlir", "b/link/../x.mlir"], OUT)


@pytest.mark.parametrize("path", ["a", "a/**/*.mlir"])
def test_outputs_inside_an_input_folder_are_not_inputs(path):
    for out in ("a/first", "a/first", "a/second"):
        assert list(obey(path, Path(out)).records) == ["deep/y.mlir", "x.mlir"]


@pytest.mark.parametrize("out", ["a", "alias", "a/deep"])
def test_inputs_are_never_overwritten(out):
    os.symlink("a", "alias")
    with pytest.raises(InputError, match="choose another --out"):
        obey("a", Path(out))
    assert read_tree(Path("a")) == {"x.mlir": "ax", "deep/y.mlir": "ay"}


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("x.mlir", "../a/x.mlir"),
        ("x.mlir", "deep/y.mlir"),
        ("deep", "../b"),
        ("results.jsonl", "../b/x.mlir"),
    ],
)
def test_links_in_the_output_folder_are_not_followed(link, target):
    OUT.mkdir()
    (OUT / link).symlink_to(target)
    with pytest.raises(InputError, match=r"overwritten|symbolic link"):
        obey("a", OUT)


def test_a_hard_link_to_an_input_is_replaced_not_written():
    OUT.mkdir()
    os.link("b/x.mlir", "out/x.mlir")
    obey("b", OUT)
    assert (Path("b/x.mlir").read_text(), Path("out/x.mlir").read_text()) == ("bx", "BX")


def test_rule_files_and_the_records_are_protected_too():
    with pytest.raises(InputError, match="overwritten"):
        check_outputs({"r.egg": Path("a/r.egg")}, OUT, ["out/r.egg"])
    with pytest.raises(InputError, match="batch's own"):
        check_outputs({"results.jsonl": Path("a/results.jsonl")}, OUT, [])


def test_links_and_pipes_among_the_inputs():
    for name, target in {
        "good.mlir": "x.mlir",
        "dead.mlir": "no",
        "loop.mlir": "loop.mlir",
        "up": "..",
    }.items():
        os.symlink(target, f"b/{name}")
    os.mkfifo("b/pipe.mlir")
    expected = {"good": "optimized", "x": "optimized", "dead": "error", "loop": "error", "pipe": "error"}
    assert statuses(obey("b", OUT)) == expected


def test_odd_names():
    names = ["-j", "a b", "new\nline", "[x]*", "\u2028é", os.fsdecode(b"\xff"), "n" * 250]
    files = {f"{name}.mlir": "x" for name in names}
    obey(write_tree(Path("[odd]"), files), OUT)
    assert set(read_tree(OUT)) == set(read_records(OUT)) == set(files)
    assert obey("[odd]", OUT).resumed == len(files)
