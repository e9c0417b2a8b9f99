"""`eggfuse explore`."""

import json
import re
from dataclasses import replace

import pytest

from eggfuse.alternatives.explorer import explore
from eggfuse.alternatives.measure import measured
from eggfuse.commands.main import main
from support.alternatives import chain


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "[bold]chain.mlir"
    path.write_text(chain())
    return path


def test_out_has_what_pick_prints(file, tmp_path, capsys):
    assert main(["explore", str(file), "--top", "3", "--out", str(tmp_path / "new/folder")]) == 0
    listing = capsys.readouterr().out
    assert f"{file}: 3 of" in listing and "#3" in listing and "\x1b" not in listing
    written = sorted((tmp_path / "new/folder").iterdir())
    assert [path.name for path in written] == [f"[bold]chain.{n}.mlir" for n in (1, 2, 3)]
    assert main(["opt", str(file), "--pick", "2"]) == 0
    assert capsys.readouterr().out == written[1].read_text()


def test_json_is_that_of_the_api(file, capsys):
    assert main(["explore", str(file), "--json"]) == 0
    expected = explore(chain(), filename=str(file)).to_json()
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(expected))


@pytest.mark.parametrize(
    ("option", "message"), [("--html", "is not overwritten"), ("--out", "cannot make the folder")]
)
def test_the_input_is_never_overwritten(file, capsys, option, message):
    assert main(["explore", str(file), option, str(file)]) == 2
    assert message in capsys.readouterr().err
    assert file.read_text() == chain()


def test_a_large_input_is_abridged(file, capsys):
    file.write_text("".join(chain(2, 4, f"f{k}") for k in range(11)) + chain(30, 8, "long"))
    assert main(["explore", str(file), "--top", "100"]) == 0
    listing = capsys.readouterr().out
    assert "and 4 lighter regions" in listing
    assert "@long" in listing and "... 20 more" in listing
    assert re.search(r"\d+ nests, lines \d+-\d+", listing)


@pytest.mark.llvm
def test_measure_marks_the_fastest(file, capsys):
    assert main(["explore", str(file), "--top", "2", "--measure"]) == 0
    output = capsys.readouterr()
    assert len(re.findall(r"(?m)^#[12] .* fastest", output.out)) == 1 and "measured" in output.out
    assert not output.err


@pytest.mark.llvm
def test_a_schedule_with_other_results_is_not_timed():
    found, steps = explore(chain(3, 64), top=2), []
    first, second = found.schedules
    wrong = replace(first, text=first.text.replace("mulf", "subf"))
    found = measured(replace(found, schedules=(wrong, second)), lambda *step: steps.append(step))
    assert found.schedules[0].failure and found.schedules[0].seconds is None
    assert found.fastest is found.schedules[1]
    assert "not timed" in found.to_html()
    assert steps[-4:] == [("compiling", 0, 4), ("compiling", 1, 4), ("compiling", 2, 4), ("timing", 3, 4)]
