import json

import pytest

from eggfuse import Source, optimize
from eggfuse.authoring import check
from eggfuse.authoring.check import check_rules
from eggfuse.authoring.shrink import shrink
from eggfuse.commands.main import main
from eggfuse.ruleset.loader import load
from support.manual import ROOT, page
from support.programs import kernel, loops

UNSOUND = ROOT / "examples/unsound.egg"


def messages(result, severity):
    return [finding.message for finding in result.findings if finding.severity == severity]


@pytest.fixture
def one_specimen(monkeypatch):
    """A rule that has not fired is tried on each specimen for each machine."""
    monkeypatch.setattr(check, "SPECIMENS", check.SPECIMENS[:1])


@pytest.mark.usefixtures("one_specimen")
def test_the_built_in_rules_pass_also_by_path():
    by_path = check_rules(sorted(ROOT.glob("rules/*.egg")), programs=12)
    assert by_path.passed and sorted(by_path.rules) == sorted(load().rules)


def test_every_built_in_rule_fires():
    assert check_rules().findings == []


def test_the_counterexample_is_small_and_real(capfd):
    assert main(["rules", "check", str(UNSOUND)]) == 1
    printed = capfd.readouterr().out
    assert "`fuse-anything`" in printed and len(loops(printed)) == 2 and printed.count("\n") < 24
    assert [remark.cause for remark in optimize(printed).report.missed] in (["dependence"], [])
    assert printed == f"{check_rules([UNSOUND])}\n"


@pytest.mark.parametrize(
    ("file", "guard"),
    [("fuse", "(lockstep x y)"), ("fuse", "(<= (lag x y) 0)"), ("storage", "(inputs-unchanged b)")],
)
def test_a_built_in_rule_without_its_guard_is_caught(file, guard):
    rules = page(f"rules/{file}.egg").split("\n\n")
    weakened = next(rule for rule in rules if guard in rule).replace(guard, "")
    assert not check_rules([Source("weak.egg", weakened)]).passed


def test_a_proposal_that_extraction_would_not_pick_is_caught():
    rule = "(rule ((= n (Loop k x)) (> (statements x) 0)) ((union n (Loop k (Scale x -1)))))"
    files = [Source("my.egg", rule)]
    assert not optimize(kernel("affine.for i in 1..8: x[i] = x[i - 1] + 1"), rules=files).report.warnings
    assert "reverses a dependence" in messages(check_rules(files), "error")[0]


def test_a_rule_that_never_stops_fails():
    result = check_rules([Source("my.egg", "(rewrite (Loop k x) (Loop k (Shift x 1)))")], programs=1)
    assert "does not come to an end" in messages(result, "error")[0]


@pytest.mark.usefixtures("one_specimen")
def test_a_rule_that_never_fired_is_pointed_at_its_premise():
    result = check_rules(
        [Source("my.egg", "(rule ((Built k x)\n  (> (height x) 9)) ((forbid x)))")], programs=4
    )
    [finding] = result.findings
    assert result.passed and finding.place == ("my.egg", 2, 3) and "never fired" in finding.message


def test_what_is_trusted_is_said():
    result = check_rules([ROOT / "examples/dialect.egg", ROOT / "examples/unroll.egg"])
    assert sum("are trusted" in message for message in messages(result, "note")) == 2
    assert result.passed and not messages(result, "warning")


def test_an_example_that_a_false_description_breaks_fails(tmp_path):
    (tmp_path / "lie.egg").write_text('(op (pure) "memref.copy")')
    nests = "affine.for i in 0..8: y[i] = x[i]\nmemref.copy %z, %y : type(z) to type(y)\n"
    (tmp_path / "lie.mlir").write_text(kernel(nests + "affine.for i in 0..8: v[i] = y[i] + z[i]"))
    assert "computes something else" in messages(check_rules([tmp_path / "lie.egg"]), "error")[0]


def test_shrinking_keeps_only_what_matters():
    program = kernel("affine.for i in 0..8: y[i] = sqrt(x[i]) + 1\naffine.for i in 0..8: z[i] = y[i] * v[i]")
    small = shrink(program, lambda text: "math.sqrt" in text)
    assert len(loops(small)) == 1 and "addf" not in small and "%z" not in small and "%v:" not in small


def test_the_list_has_every_rule_with_a_meaning(capfd):
    assert main(["rules", "list", "--json", "--rules", str(UNSOUND)]) == 0
    entries = json.loads(capfd.readouterr().out)
    assert [entry["name"] for entry in entries] == [*load().rules, "fuse-anything"]
    assert entries[-1]["file"] == str(UNSOUND) and all(entry["meaning"][0].isupper() for entry in entries)


def test_a_mistake_in_a_file_exits_with_2(tmp_path, capfd):
    (tmp_path / "my.egg").write_text("(run)")
    assert main(["rules", "check", str(tmp_path / "my.egg")]) == 2
    assert "my.egg:1:1: error" in capfd.readouterr().err
