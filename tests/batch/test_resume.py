import json
import signal
from dataclasses import replace

import pytest

from eggfuse import fingerprint
from eggfuse.batch import job, read_records
from eggfuse.batch.folder import claim
from eggfuse.frontend.source import InputError, Source
from eggfuse.options import Options
from support.batch import eventually, gone, hanging, obey, read_tree, start_batch, statuses, write_tree


@pytest.fixture
def source(tmp_path):
    return write_tree(tmp_path / "in", {"a.mlir": "a", "b.mlir": "b", "sub/c.mlir": "c"})


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def redone(source, out, setting=""):
    names = []
    obey(source, out, setting, progress=lambda record, done, total: names.append(record.file))
    return sorted(names)


def lines(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]


def test_one_record_for_each_file(source, out):
    obey(source, out)
    assert [line["file"] for line in lines(out)] == ["a.mlir", "b.mlir", "sub/c.mlir"]
    expected = {"version": 1, "status": "optimized", "loops_before": 2, "loops_after": 1, "error": None}
    assert lines(out)[0].items() >= {**expected, "cost_before": 20, "cost_after": 10}.items()
    assert lines(out)[0]["rules"] == {"fuse": 1}


def test_only_what_changed_is_redone(source, out):
    obey(source, out)
    assert redone(source, out) == []
    (source / "a.mlir").write_text("z")
    (source / "b.mlir").touch()
    assert redone(source, out) == ["a.mlir"]
    (out / "b.mlir").write_text("edited")
    (out / "sub/c.mlir").unlink()
    assert redone(source, out) == ["b.mlir", "sub/c.mlir"]
    assert len(redone(source, out, "!")) == len(lines(out)) == 3
    assert read_tree(out) == {"a.mlir": "Z!", "b.mlir": "B!", "sub/c.mlir": "C!"}


def test_the_fingerprint_covers_options_rules_and_build(monkeypatch):
    rules = Options(rules=(Source("r.egg", "one"),))
    different = [
        job.Optimize(Options()),
        job.Optimize(Options(), verify=True),
        job.Optimize(Options(assume_noalias=True)),
        job.Optimize(Options(disabled_rules=("fuse",))),
        job.Optimize(Options(target=Source("t.toml", "one"))),
        job.Optimize(Options(rules=(Source("r.egg", "two"),))),
        job.Optimize(rules),
    ]
    prints = [each.fingerprint() for each in different]
    assert len(set(prints)) == len(different)
    assert job.Optimize(replace(rules, rules=(Source("./r.egg", "one"),))).fingerprint() == prints[-1]
    monkeypatch.setattr(fingerprint, "build", lambda: "eggfuse 99")
    assert job.Optimize(rules).fingerprint() not in prints


def test_the_build_covers_built_in_rules(tmp_path, monkeypatch):
    monkeypatch.setattr("eggfuse.rules.__path__", [str(tmp_path)])
    builds = set()
    for text in ("one", "two"):
        (tmp_path / "fuse.egg").write_text(text)
        builds.add(fingerprint.build.__wrapped__())
    assert len(builds) == 2


def test_a_file_that_now_fails_loses_its_output_and_is_tried_again(source, out):
    obey(source, out)
    (source / "a.mlir").write_text("refuse")
    assert redone(source, out) == redone(source, out) == ["a.mlir"]
    assert "a.mlir" not in read_tree(out)


def test_an_output_that_cannot_be_written_fails_alone(source, out):
    write_tree(out, {"sub": "in the way", "a.mlir/kept": ""})
    assert statuses(obey(source, out)) == {"a": "error", "b": "optimized", "sub/c": "error"}


def test_records_of_other_files_last_as_long_as_their_outputs(source, out):
    obey(source, out)
    (out / "b.mlir").unlink()
    assert list(obey(source / "a.mlir", out).records) == ["a.mlir"]
    assert list(read_records(out)) == ["a.mlir", "sub/c.mlir"]


def test_the_remains_of_a_killed_run_are_cleared(source, out):
    obey(source, out)
    first, second, third = (out / "results.jsonl").read_text().splitlines()
    newer = second.replace('"version": 1', '"version": 2')
    write_tree(out, {"results.jsonl": f"[]\n{first}\n{newer}\n{third[:40]}", "sub/.eggfuse-1.tmp": "half"})
    assert redone(source, out) == ["b.mlir", "sub/c.mlir"]
    assert len(lines(out)) == 3
    assert not list(out.rglob("*.tmp"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_process_and_resumes(source, out, tmp_path, how):
    marker = tmp_path / "marker"
    (source / "b.mlir").write_text(f"hang-once {marker}")
    with start_batch(source, out) as process:
        pids = hanging(marker)
        eventually(lambda: read_records(out))
        process.send_signal(how)
    eventually(lambda: all(map(gone, pids)))
    assert redone(source, out) == ["b.mlir", "sub/c.mlir"]
    obey(source, tmp_path / "at-once")
    assert read_tree(out) == read_tree(tmp_path / "at-once")


def test_two_runs_cannot_share_a_folder(source, out):
    with claim(out), pytest.raises(InputError, match="another eggfuse batch"):
        obey(source, out)


def test_results_of_another_program_are_kept(source, out):
    write_tree(out, {"results.jsonl": '{"accuracy": 1}\n'})
    with pytest.raises(InputError, match="not written by eggfuse"):
        obey(source, out)
    assert lines(out) == [{"accuracy": 1}]
