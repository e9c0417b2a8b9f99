import json
import shlex

from eggfuse import Source, explain
from eggfuse.commands.main import main
from support.manual import ROOT, commands, first_column, page, section
from support.programs import kernel

MANUAL = page("docs/explain.md")


def applied(nests, **settings):
    return [remark for remark in explain(kernel(nests), **settings).remarks if remark.kind == "applied"]


def test_the_manual_shows_real_output(monkeypatch, capfd):
    monkeypatch.chdir(ROOT)
    [(command, expected)] = commands(MANUAL.split("```")[1])
    assert main(shlex.split(command)[1:]) == 0
    output = capfd.readouterr().out
    assert expected.fullmatch(output) and "\x1b" not in output


def test_the_json_follows_the_documented_schema(capfd):
    assert main(["explain", "--json", str(ROOT / "examples/reverse.mlir")]) == 0
    report = json.loads(capfd.readouterr().out)
    assert list(report) == first_column(section(MANUAL, "Report")) and report["version"] == 1
    [remark] = report["remarks"]
    assert list(remark) == first_column(section(MANUAL, "Remark"))
    assert [list(remark["place"]), list(remark["notes"][0])] == [
        ["file", "line", "column"],
        ["place", "message"],
    ]


def test_a_fusion_names_its_nests_its_rules_and_its_gain():
    [remark] = applied("affine.for i in 0..9000000: y[i] = x[i]\naffine.for i in 0..9000000: z[i] = y[i]")
    assert remark.message.startswith("2 nests now share this loop, predicted") and "faster" in remark.message
    assert remark.rules == ("fuse-producer", "forward-stores") and len(remark.notes) == 1


def test_a_rule_that_had_nothing_to_do_gets_no_credit():
    [remark] = applied("scf.parallel i in 0..n:\n  scf.parallel j in 0..m: y[i, j] = x[i, j]")
    assert remark.rules == ("merge-parallel",) and remark.message.startswith(
        "nested parallel loops are merged"
    )


def test_a_packed_operand_is_named():
    remarks = applied("affine.for i in 0..n, j in 0..64, k in 0..64: c[i, j] += a[i, k] * b[j, k]")
    [packed] = [remark.message for remark in remarks if remark.rules == ("pack-operand",)]
    assert packed == "%b is read here with a stride, so it is first transposed into %b_packed"
    assert len(remarks) == 2


def test_a_dropped_attribute_is_recorded():
    nests = "affine.for i in 0..8 {a}: y[i] = x[i]\naffine.for i in 0..8: z[i] = y[i]"
    remarks = applied(nests, rules=[Source("my.egg", '(attribute "a" (fuse drop))')])
    assert [remark.rules for remark in remarks if "`a` is dropped" in remark.message] == [("attribute-a",)]


def test_the_users_text_stays_text():
    value = '"<script>[bold]\x1b[31m"'
    nests = "affine.for i in 0..8 {a}: y[i] = x[i]\naffine.for i in 0..8: z[i] = y[i]"
    report = explain(kernel(nests).replace("{a}", f"{{a = {value}}}"), filename="<b>.mlir")
    assert "<script>[bold]" in str(report) and "\x1b" not in str(report)
    assert report.coloured().plain == str(report)
    assert "&lt;script&gt;" in report._repr_html_() and "<b>" not in report._repr_html_()


def test_nests_that_share_only_their_strips_are_said_to():
    text = (ROOT / "benchmarks/workloads/unseen/science-euler-hll.mlir").read_text()
    report = explain(text)
    cut = [remark.message for remark in report.remarks if "overlap-vectors" in remark.rules]
    assert cut and all("a loop over overlapping strips" in m and "smaller storage for %" in m for m in cut)
    assert {"within a strip" in remark.message for remark in report.missed} == {True, False}


def test_a_nest_outside_the_strips_does_not_credit_their_rule():
    nests = """
        affine.for i in 0..n: t[i] = sqrt(x[i])
        affine.for i in 0..n - 1: y[i] = t[i] * t[i + 1]
        affine.for i in 0..900:
            affine.for j in 0..900: b[j, i] = a[j, i]
    """
    strips, other = applied(nests, disabled_rules=["recompute"])
    assert "overlap-vectors" in strips.rules and "overlap-vectors" not in other.rules
    assert "strips" not in other.message
