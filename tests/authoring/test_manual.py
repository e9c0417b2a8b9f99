import re
import shlex
from pathlib import Path

from eggfuse import Source
from eggfuse.authoring.catalogue import list_rules
from eggfuse.commands.main import main
from eggfuse.ruleset import loader, rule
from eggfuse.ruleset.ops import FLAGS, OPERAND_ROLES
from eggfuse.ruleset.policies import POLICIES
from eggfuse.search import analysis, egraph, snapshot
from support.manual import commands, first_column, page, section

REFERENCE = page("rules/README.md")


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)(?:as `([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", page("docs/tutorial.md"))
    ran = 0
    for name, language, text in blocks:
        if language != "console":
            Path(name).write_text(text)
        for command, expected in commands(text) if language == "console" else ():
            main(shlex.split(command)[1:])
            output = "".join(capfd.readouterr())
            assert expected.fullmatch(output), f"{command}\n{output}"
            ran += 1
    assert ran == page("docs/tutorial.md").count("\n$ eggfuse")
    assert Path("out.mlir").read_text() == Path("last.mlir").read_text()


def test_the_rules_in_the_reference_load():
    text = "\n".join(re.findall(r"(?s)```lisp\n(.*?)```", REFERENCE))
    entries = {entry.name: entry for entry in list_rules([Source("README.egg", text)])}
    assert entries["fuse-producer"].built_in, "it is no longer the built-in rule"
    assert entries["small-loops"].kind == "condition"


def test_the_reference_has_every_policy_and_effect():
    rows = re.findall(r"(?m)^\| (`.*`) \| (`.*`) \|$", section(REFERENCE, "Attribute policies"))
    listed = {how: set(re.findall(r"\w+", right)) for left, right in rows for how in re.findall(r"\w+", left)}
    assert listed == {how: set(policies) for how, policies in POLICIES.items()}
    effects = {re.search(r"\w+", cell)[0] for cell in first_column(section(REFERENCE, "Describing ops"))}
    assert effects == FLAGS | OPERAND_ROLES


def test_the_reference_has_the_real_budgets():
    budgets = [int(number) for number in re.findall(r"\d+", section(REFERENCE, "Budgets"))]
    assert budgets == [
        *(egraph.MOST_STEPS, egraph.MOST_NODES, egraph.MOST_SUBJECTS, snapshot.LARGEST_TERM),
        *(egraph.MOST_MATCHES, loader.MOST_RULES, rule.MOST_PREMISES, loader.MOST_ROWS),
    ]
    assert f"fewer than {analysis.SMALL_REGION} " in REFERENCE


def test_the_schema_of_a_rule_is_documented():
    assert first_column(section(page("docs/explain.md"), "Rule")) == list(list_rules()[0].to_json())
