"""Rule files, read into one rule set."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import PurePath

from eggfuse.frontend.source import InputError, Source
from eggfuse.ruleset import sexpr
from eggfuse.ruleset.arguments import keywords, one_of, string_of
from eggfuse.ruleset.ops import FLAGS, OPERAND_ROLES, Behaviour, OpTable
from eggfuse.ruleset.policies import POLICIES, Policies, Policy
from eggfuse.ruleset.rule import Rule, binding, read_rule, written_out
from eggfuse.ruleset.schedules import SAVED, read_schedule
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import PRIMITIVE, VERBS, Signature, Wish
from eggfuse.ruleset.typecheck import Scope, is_name, refuse_unsupported, suggestion
from eggfuse.ruleset.vocabulary import Vocabulary

BUILT_IN = (
    *("schema", "decisions", "prelude", "ops", "attributes"),
    *("fuse", "align", "reorder", "shape", "vector", "storage", "versions", "threads"),
)
MOST_RULES = 250
MOST_ROWS = 250


@dataclass(eq=False)
class RuleSet:
    signatures: dict[str, Signature] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    rows: list[Form] = field(default_factory=list)
    ops: OpTable = field(default_factory=OpTable)
    declared_policies: list[tuple[str, str, Policy]] = field(default_factory=list)
    op_costs: dict[str, tuple[float, ...]] = field(default_factory=dict)
    schedules: dict[tuple[str, int], Rule] = field(default_factory=dict)  # saved, by function and region

    @cached_property
    def asked(self) -> frozenset[str]:
        """The terms and facts that its premises mention."""
        return frozenset(name for rule in self.rules.values() for name in rule.asks())

    @cached_property
    def wishes(self) -> dict[str, Wish]:
        """The rules that `prefer` or `require` something."""
        return {name: rule.wish for name, rule in self.rules.items() if rule.wish and rule.wish.insists}

    @cached_property
    def _stages(self) -> frozenset[str]:
        return frozenset(
            stage for rule in self.rules.values() if rule.wish is not None for stage in rule.stages
        )

    def rewrites(self, stage: str) -> bool:
        """Whether any rule makes terms in that stage."""
        return stage in self._stages

    def policies(self) -> Policies:
        return Policies({(key, what): p for key, what, p in self.declared_policies if p.rule in self.rules})


def built_in_file(name: str) -> Source:
    return Source(f"rules/{name}", files("eggfuse.rules").joinpath(name).read_text("utf-8"))


@cache
def built_in_sources() -> tuple[Source, ...]:
    return tuple(built_in_file(f"{name}.egg") for name in BUILT_IN)


@cache
def _built_in_loader() -> _Loader:
    loader = _Loader()
    for source in built_in_sources():
        for form in sexpr.read(source):
            loader.add(form)
    return loader


@lru_cache(16)
def load(sources: tuple[Source, ...] = ()) -> RuleSet:
    """The built-in rules, then those of `sources`.

    A later description of an op or attribute wins, and a rule replaces the built-in one of its name.
    """
    forms = [form for source in dict.fromkeys(sources) for form in sexpr.read(source)]
    loader = _built_in_loader().for_user(forms)
    for form in forms:
        loader.add(form)
    return loader.ruleset


@lru_cache(64)
def without(ruleset: RuleSet, names: frozenset[str]) -> RuleSet:
    for name in sorted(names - ruleset.rules.keys()):
        hint = suggestion(name, ruleset.rules) or "; `eggfuse rules list` shows them all"
        raise InputError(f"eggfuse: error: there is no rule named `{name}`{hint}")
    return (
        replace(ruleset, rules={n: r for n, r in ruleset.rules.items() if n not in names})
        if names
        else ruleset
    )


class _Loader:
    def __init__(self) -> None:
        self.ruleset = RuleSet()
        self.built_in = True
        self.vocabulary = Vocabulary(self.ruleset.signatures, built_in_sources()[0])
        self._constants: dict[str, Expression] = {}
        self._given: set[str] = set()  # the names of the user's rules
        self._rows = 0  # that the user gave

    def for_user(self, forms: Sequence[Form]) -> _Loader:
        """A copy that goes on with the user's `forms`, so that the built-in files are read only once."""
        loader = _Loader()
        loader.ruleset = RuleSet(*(copy(getattr(self.ruleset, table.name)) for table in fields(RuleSet)))
        loader.vocabulary = self.vocabulary.for_user(loader.ruleset.signatures, forms)
        loader.built_in, loader._constants = False, dict(self._constants)
        return loader

    def add(self, form: Form) -> None:
        vocabulary = self.vocabulary
        if vocabulary.repeats(form):
            return
        form = vocabulary.resolved(form)
        commands: dict[str, Callable[[Form], None]] = {
            "rule": self._rule,
            "rewrite": self._rule,
            "attribute": self._attribute,
            "op": self._op,
            "cost": self._cost,
            "relation": vocabulary.relation,
            "define": lambda form: vocabulary.define(form, self._constants),
            "let": self._let,
            "ruleset": lambda _: None,  # all rules run together
        }
        if self.built_in:
            commands |= {
                "datatype": vocabulary.datatype,
                "facts": vocabulary.facts,
                "decision": vocabulary.decision,
                "function": vocabulary.function,
            }
        signature = self.ruleset.signatures.get(form.head)
        if form.head in commands:
            commands[form.head](form)
        elif signature and signature.kind == "relation" and set(signature.parameters) <= {*PRIMITIVE}:
            self._row(form)
        elif form.head in ("require", "prefer") and not signature:
            region = read_schedule(form, self.ruleset.signatures)
            self.ruleset.schedules[region] = Rule(SAVED, form, built_in=False)
        elif signature or form.head in VERBS:
            raise mistake(form, f"`{form.head}` belongs inside a rule: (rule (PREMISE...) (ACTION...))")
        else:
            refuse_unsupported(form)
            hint = suggestion(form.head, commands)
            raise mistake(form, f"expected one of {', '.join(commands)}, or a row of a relation{hint}")

    def _row(self, form: Form) -> None:
        row = written_out(form, self._constants)
        assert isinstance(row, Form)
        for argument in row.arguments:
            if isinstance(argument, Form) or is_name(argument):
                raise mistake(argument, "expected an integer or a string")
        Scope(self.ruleset.signatures).action(row)
        self.ruleset.rows.append(row)
        self._rows += not self.built_in
        if self._rows > MOST_ROWS:
            raise mistake(form, f"relations may be given at most {MOST_ROWS} rows in all")

    def _let(self, form: Form) -> None:
        for name, value in binding(form, self._constants).items():
            if isinstance(value, Form) or (value.string is None and value.integer is None):
                raise mistake(value, "outside a rule, `let` names an integer or a string")
            self._constants[name] = value

    def _name(self, form: Form, given: Expression | None, default: str) -> str:
        """Without one of its own, a rule is named after its place."""
        if given is None:
            stem = PurePath(form.source.name).stem
            _, line, column = form.source.place(form.offset)
            names = [default] * bool(default) + [f"{stem}-{line}", f"{stem}-{line}-{column}"]
            names = [re.sub(r"[^\w.-]", "_", name, flags=re.ASCII) for name in names]
            name = next((name for name in names if name not in self.ruleset.rules), names[-1])
        elif not re.fullmatch(r"\w[\w.-]*", name := string_of(given, "the rule's name"), re.ASCII):
            raise mistake(given, "a rule's name is made of letters, digits, `-`, `.` and `_`")
        if name in self._given:
            other = self.ruleset.rules[name].form
            raise mistake(form, f"there is already a rule `{name}`, at {other.source.place(other.offset)}")
        return name

    def _keep(self, rule: Rule) -> None:
        ruleset, replaced = self.ruleset, self.ruleset.rules.get(rule.name)
        built_in = self.built_in or (replaced is not None and str(replaced.form) == str(rule.form))
        ruleset.rules[rule.name] = replace(rule, built_in=built_in)
        ruleset.declared_policies = [
            entry for entry in ruleset.declared_policies if entry[2].rule != rule.name
        ]
        self._given.update(() if self.built_in else [rule.name])
        if len(self._given) > MOST_RULES:
            raise mistake(rule.form, f"rule files may add at most {MOST_RULES} rules in all")

    def _rule(self, form: Form) -> None:
        arguments, options = keywords(form, ":name", ":ruleset", *[":when"] * (form.head == "rewrite"))
        name = self._name(form, options.get(":name"), "")
        when = options.get(":when")
        self._keep(read_rule(name, form, arguments, when, self._constants, self.ruleset.signatures))

    def _attribute(self, form: Form) -> None:
        arguments, options = keywords(form, ":name")
        if len(arguments) < 2:
            raise mistake(form, 'expected (attribute "KEY" (TRANSFORMATION POLICY)...)')
        key, clauses = string_of(arguments[0], "the attribute's name"), arguments[1:]
        name = self._name(form, options.get(":name"), f"attribute-{key}")
        self._keep(Rule(name, form, self.built_in))
        for clause in clauses:
            if not isinstance(clause, Form) or len(clause.items) != 2:
                raise mistake(clause, "expected a transformation and a policy, such as (fuse max)")
            what = one_of(clause.items[0], list(POLICIES), "a transformation")
            action = one_of(clause.items[1], POLICIES[what], f"a policy for `{what}`")
            self.ruleset.declared_policies.append((key, what, Policy(action, name)))

    def _op(self, form: Form) -> None:
        flags, roles = set(), []
        for clause in form.arguments:
            if isinstance(clause, Form):
                at = clause.items[0] if clause.items else clause
                effect = one_of(at, sorted(FLAGS | OPERAND_ROLES), "an effect")
                positions = [a.integer if isinstance(a, Atom) else None for a in clause.arguments]
                if bool(positions) != (effect in OPERAND_ROLES) or any(p is None or p < 0 for p in positions):
                    usage = (
                        f"({effect} 0), with the memref's place among the operands"
                        if effect in OPERAND_ROLES
                        else f"({effect})"
                    )
                    raise mistake(clause, f"expected {usage}")
                flags |= {effect} & FLAGS
                roles += [(effect, position) for position in positions if position is not None]
        names = [string_of(name, "an op's name") for name in form.arguments if isinstance(name, Atom)]
        if not (names and (flags or roles)):
            raise mistake(form, 'expected (op EFFECT... "NAME"...), such as (op (pure) "my.add")')
        if flags & {"pure", "traps"} and {role for role, _ in roles} - {"inspects", "views"}:
            raise mistake(form, "an op that is `pure` or only `traps` does nothing to memory")
        self.ruleset.ops.update(dict.fromkeys(names, Behaviour.of(frozenset(flags), tuple(roles))))

    def _cost(self, form: Form) -> None:
        numbers = [str(argument) for argument in form.arguments[1:]]
        if not (1 <= len(numbers) <= 2 and all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", n) for n in numbers)):
            raise mistake(form, 'expected (cost "OP" SCALAR-CYCLES VECTOR-CYCLES); the last may be left out')
        self.ruleset.op_costs[string_of(form.arguments[0], "an op's name")] = tuple(map(float, numbers))
