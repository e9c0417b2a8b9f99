"""`eggfuse rules check`: types, examples, and a search for a program on which a rule goes wrong."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import chain, count, islice
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

from eggfuse.authoring.shrink import shrink
from eggfuse.authoring.trial import Failure, Trials
from eggfuse.execution.compare import verify
from eggfuse.execution.generate import generate
from eggfuse.frontend.source import Place, Source
from eggfuse.listing import counted
from eggfuse.lock import exclusively
from eggfuse.optimizer import run
from eggfuse.options import Options, options_from
from eggfuse.ruleset import sexpr
from eggfuse.ruleset.loader import load
from eggfuse.ruleset.rule import Rule
from eggfuse.ruleset.sexpr import Atom, Expression, printable

SPECIMENS = Path(__file__).with_name("specimens.mlir").read_text().split("// -----")
PROGRAMS = 96
PLAINEST = 48  # generated programs that are tried before the specimens
MOST_SHRUNK = 3  # failing programs that are shrunk for each rule; the smallest result is kept


class Finding(NamedTuple):
    severity: Literal["error", "warning", "note"]
    place: Place
    message: str
    rule: str = ""
    counterexample: str = ""  # MLIR

    def __str__(self) -> str:
        return printable(f"{self.place}: {self.severity}: {self.message}")


@dataclass
class RuleCheck:
    """As text, it is an MLIR file if it holds a counterexample."""

    rules: list[str]
    programs: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    def __str__(self) -> str:
        verdict = "no counterexample found" if self.passed else "FAILED"
        rules = counted(len(self.rules), "rule")
        shown = [finding for finding in self.findings if finding.counterexample]
        lines = [str(finding) for finding in self.findings if not finding.counterexample]
        lines.append(f"{rules} tried on {counted(self.programs, 'program')}: {verdict}")
        examples = "\n// -----\n\n".join(f"// {finding}\n{finding.counterexample}" for finding in shown)
        return examples + "\n".join(f"// {line}" if shown else line for line in lines)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


def _machines() -> Iterator[Options]:
    """For the rules that ask about the target. Threads start so quickly here that small programs use them."""
    yield options_from({"target": Source("<machine>", 'base = "x86-64-v3"\nregion = 20'), "threads": 3})
    yield options_from({"target": "gpu"})
    yield options_from({"target": "x86-64-v3"})


def _place(at: Expression) -> Place:
    return at.source.place(at.offset)


def _generated() -> Iterator[str]:
    """Small and plain ones first. Every fourth is large enough for the rules that ask for `hot`."""
    for seed in count():
        size = min(1 + seed // 16, 4)
        yield generate(Random(seed), size, plain=seed % 3 == 0, large=seed % 4 == 3)


def _programs(number: int) -> Iterator[Source]:
    """The specimens come after the plainest programs, which make better counterexamples."""
    generated = _generated()
    texts = chain(islice(generated, PLAINEST), SPECIMENS, generated)
    return (Source("<generated>", text) for text in islice(texts, number))


def _trusted(file: Source, rules: Container[str]) -> Iterator[Finding]:
    """What the checker takes on the file's word."""
    forms = sexpr.read(file)
    for head, what in (("op", "descriptions of"), ("attribute", "policies for")):
        if own := [form for form in forms if form.head == head]:
            named = [a.string for form in own for a in form.arguments if isinstance(a, Atom) and a.string]
            names = [name for name in named if name not in rules]
            listed = ", ".join(f"`{name}`" for name in names[:3]) + ", ..." * (len(names) > 3)
            message = f"the {what} {listed} are trusted, not checked: a wrong one can make the output wrong"
            yield Finding("note", _place(own[0]), message)


def _try_example(example: Source, file: Source, options: Options) -> Iterator[Finding]:
    """What the file does to the input that sits beside it."""
    place = Place(example.name, 1, 1)
    text, report = run(example, options, reasons=False)
    others = replace(options, rules=options.rules[: options.rules.index(file)])
    if text != run(example, others, reasons=False).text:
        verdict = verify(example, text)
        if verdict.status == "different":
            message = f"this example computes something else afterwards: {verdict.message}"
            yield Finding("error", place, message)
        elif verdict.status == "same":
            yield Finding("note", place, f"{report.outcome()}; it computes the same")
        else:
            yield Finding("note", place, f"{report.outcome()}; it was not run ({verdict.message})")
    elif not report.warnings:
        message = f"{file.name} makes no difference to this example; `eggfuse explain --rules` says why"
        yield Finding("warning", place, message)


def _never_fired(rule: Rule, trials: Trials) -> Iterator[Finding]:
    advice = "put an input that it should match beside the file, as NAME.mlir"
    if not rule.premises and rule.name not in trials.policies_used:
        message = f"policy `{rule.name}` never fired: no program had its attribute on a loop that changed"
        yield Finding("warning", _place(rule.form), message, rule.name)
    elif (passed := trials.progress[rule.name]) < len(rule.premises):
        message = f"rule `{rule.name}` never fired: no program got past {rule.spelled(passed)}; {advice}"
        yield Finding("warning", _place(rule.premises[passed]), message, rule.name)


class _Case(NamedTuple):
    failure: Failure
    program: Source
    options: Options


def _counterexample(rule: Rule, found: Sequence[_Case]) -> Finding:
    """For the first way in which the rule went wrong, which is on the plainest program."""
    failure, trials = found[0].failure, Trials(found[0].options, [rule.name])

    def fails(text: str) -> bool:
        return failure in trials.failures(Source("<counterexample>", text), [rule.name])

    shortest = sorted((case.program.text for case in found if case.failure == failure), key=len)[:MOST_SHRUNK]
    text = min((shrink(text, fails) for text in shortest), key=len).strip() + "\n"
    message = f"rule `{rule.name}` {failure.message}, on this program:"
    return Finding("error", _place(rule.form), message, rule.name, text)


@exclusively()
def check_rules(files: Sequence[str | Path | Source] = (), *, programs: int = PROGRAMS) -> RuleCheck:
    """Check these files together, or else the built-in rules. A mistake in a file raises `InputError`.

    `NAME.mlir` beside `NAME.egg` is its example. The search is the same on every run.
    """
    options = options_from({"rules": files})
    everything = load(options.rules).rules
    rules = {n: rule for n, rule in everything.items() if not files or rule.form.source in options.rules}
    result, trials = RuleCheck(list(rules)), Trials(options, rules.keys())
    examples = []
    for given, file in dict(zip(files, options.rules, strict=True)).items():
        result.findings += _trusted(file, rules)
        if not isinstance(given, Source) and (beside := Path(given).with_suffix(".mlir")).is_file():
            examples.append(Source.read(beside))
            result.findings += _try_example(examples[-1], file, options)
    for rule in rules.values():
        if not rule.built_in and rule.name in load().rules:
            message = f"this replaces the built-in `{rule.name}`"
            result.findings.append(Finding("note", _place(rule.form), message))
    failing: dict[str, list[_Case]] = {}
    names = [name for name, rule in rules.items() if rule.premises]

    def attempt(program: Source, favoured: Sequence[str]) -> None:
        for failure in dict.fromkeys(trials.failures(program, favoured)):
            failing.setdefault(failure.rule, []).append(_Case(failure, program, trials.options))

    for program in (*examples, *_programs(programs if names else 0)):
        # Among many rules each is favoured in turn, or else they would only compete as usual.
        favoured = names[result.programs % 4 :: 4] if len(names) > 4 else names
        result.programs += 1
        attempt(program, favoured)
        if failing and all(len(failing.get(name, ())) >= MOST_SHRUNK for name in names):
            break
    for machine in _machines():
        trials.options = replace(machine, rules=options.rules)
        idle = [name for name in names if trials.progress[name] < len(rules[name].premises)]
        for program in (*examples, *(Source("<generated>", text) for text in SPECIMENS)) if idle else ():
            attempt(program, idle)
    for name, rule in rules.items():
        if name in failing:
            result.findings.append(_counterexample(rule, failing[name]))
        else:
            result.findings += _never_fired(rule, trials)
    return result
