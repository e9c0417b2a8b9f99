"""Rule files, read into one rule set."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files

from eggfuse.frontend.source import InputError, Source
from eggfuse.ruleset import sexpr
from eggfuse.ruleset.ops import FLAGS, OPERAND_ROLES, Behaviour, OpTable
from eggfuse.ruleset.policies import POLICIES, Policies, Policy
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.typecheck import Scope, Signature, calls, is_name, suggestion

BUILT_IN = ("schema", "ops", "attributes", "fuse", "align", "reorder", "shape", "storage", "versions")
# A rule runs in the e-graph of the first of these terms that its premises mention.
STAGES = ("Seq", "Built", "Stored", "Always", "Loop")
MOST_PREMISES = 24


@dataclass(frozen=True)
class Rule:
    """A rewrite, or an attribute policy, which has no premises."""

    name: str
    form: Form
    built_in: bool
    premises: tuple[Expression, ...] = ()
    actions: tuple[Expression, ...] = ()
    stage: str | None = None  # None if it only derives facts, in every stage

    @property
    def meaning(self) -> str:
        return self.form.comment()


@dataclass(eq=False)
class RuleSet:
    signatures: dict[str, Signature] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    rows: list[Form] = field(default_factory=list)
    ops: OpTable = field(default_factory=lambda: OpTable({}))
    declared_policies: list[tuple[str, str, Policy]] = field(default_factory=list)
    op_costs: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def policies(self) -> Policies:
        return Policies({(key, what): p for key, what, p in self.declared_policies if p.rule in self.rules})


def built_in_file(name: str) -> Source:
    return Source(f"rules/{name}", files("eggfuse.rules").joinpath(name).read_text("utf-8"))


@cache
def _built_in_forms() -> list[Form]:
    return [form for name in BUILT_IN for form in sexpr.read(built_in_file(f"{name}.egg"))]


@lru_cache(16)
def load(sources: tuple[Source, ...] = ()) -> RuleSet:
    """The built-in rules, then those of `sources`. A later description of an op or attribute wins."""
    loader = _Loader()
    for form in _built_in_forms():
        loader.add(form)
    loader.built_in = False
    for source in dict.fromkeys(sources):
        for form in sexpr.read(source):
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


def _string(expression: Expression, what: str) -> str:
    if isinstance(expression, Form) or expression.string is None:
        raise mistake(expression, f"expected {what} in double quotes")
    return expression.string


def _list(expression: Expression, what: str) -> tuple[Expression, ...]:
    if not isinstance(expression, Form) or expression.head:
        raise mistake(expression, f"expected the list of {what}, in parentheses of its own: ((...) (...))")
    return expression.items


def _choice(expression: Expression, choices: Sequence[str], what: str) -> str:
    if str(expression) not in choices:
        raise mistake(expression, f"expected {what}: one of {', '.join(choices)}")
    return str(expression)


class _Loader:
    def __init__(self) -> None:
        self.ruleset = RuleSet()
        self.built_in = True
        self._sorts = ["i64", "String"]

    def add(self, form: Form) -> None:
        commands: dict[str, Callable[[Form], None]] = {
            "rule": self._rule,
            "attribute": self._attribute,
            "op": self._op,
            "cost": self._cost,
            "relation": self._relation,
        }
        if self.built_in:
            commands |= {"datatype": self._datatype, "function": self._function}
        signature = self.ruleset.signatures.get(form.head)
        if form.head in commands:
            commands[form.head](form)
        elif signature and signature.kind == "relation" and set(signature.parameters) <= {"i64", "String"}:
            Scope(self.ruleset.signatures).action(form)
            for argument in form.arguments:
                if isinstance(argument, Form):
                    raise mistake(argument, "expected an integer or a string")
            self.ruleset.rows.append(form)
        else:
            allowed = ", ".join(f"({command} ...)" for command in commands)
            raise mistake(
                form,
                f"`{form.head}` is not allowed here; a rule file holds {allowed} and rows of its relations",
            )

    def _datatype(self, form: Form) -> None:
        sort, *variants = form.arguments
        self._sorts.append(str(sort))
        for variant in variants:
            assert isinstance(variant, Form)
            self.ruleset.signatures[variant.head] = Signature(
                "constructor", tuple(map(str, variant.arguments)), str(sort)
            )

    def _function(self, form: Form) -> None:
        name, parameters, result = form.arguments
        assert isinstance(parameters, Form)
        self.ruleset.signatures[str(name)] = Signature(
            "function", tuple(map(str, parameters.items)), str(result)
        )

    def _relation(self, form: Form) -> None:
        match form.arguments:
            case (Atom() as name, Form(items=parameters)) if is_name(name):
                if name.text in self.ruleset.signatures or name.text in ("min", "max", "union"):
                    raise mistake(name, f"`{name}` is already declared")
                sorts = tuple(_choice(parameter, self._sorts, "a sort") for parameter in parameters)
                self.ruleset.signatures[name.text] = Signature("relation", sorts)
            case _:
                raise mistake(form, "expected (relation NAME (SORT...))")

    def _named(self, form: Form, default: str | None = None) -> tuple[str, tuple[Expression, ...]]:
        arguments, name = form.arguments, default
        if len(arguments) >= 2 and str(arguments[-2]) == ":name":
            arguments, name = arguments[:-2], _string(arguments[-1], "the rule's name")
            if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
                raise mistake(form.items[-1], "a rule's name is made of letters, digits, `-`, `.` and `_`")
        if name is None:
            raise mistake(form, 'a rule ends in its name, as in :name "my-rule"')
        if other := self.ruleset.rules.get(name):
            raise mistake(
                form, f"there is already a rule `{name}`, at {other.form.source.place(other.form.offset)}"
            )
        return name, arguments

    def _rule(self, form: Form) -> None:
        name, arguments = self._named(form)
        if len(arguments) != 2:
            raise mistake(form, 'expected (rule (PREMISE...) (ACTION...) :name "NAME")')
        premises, actions = _list(arguments[0], "premises"), _list(arguments[1], "actions")
        if not (0 < len(premises) <= MOST_PREMISES and actions):
            raise mistake(form, f"a rule has between 1 and {MOST_PREMISES} premises, and at least one action")
        scope = Scope(self.ruleset.signatures)
        for premise in premises:
            scope.premise(premise)
        for action in actions:
            scope.action(action)
        mentioned = {call.head for premise in premises for call in calls(premise)}
        stage = next((stage for stage in STAGES if stage in mentioned), None)
        if stage == "Loop" and "Join" in mentioned:
            stage = "Seq"
        self.ruleset.rules[name] = Rule(name, form, self.built_in, premises, actions, stage)

    def _attribute(self, form: Form) -> None:
        if len(form.arguments) < 2:
            raise mistake(form, 'expected (attribute "KEY" (TRANSFORMATION POLICY)...)')
        key = _string(form.arguments[0], "the attribute's name")
        name, (_, *clauses) = self._named(form, f"attribute-{key}")
        self.ruleset.rules[name] = Rule(name, form, self.built_in)
        for clause in clauses:
            if not isinstance(clause, Form) or len(clause.items) != 2:
                raise mistake(clause, "expected a transformation and a policy, such as (fuse max)")
            what = _choice(clause.items[0], list(POLICIES), "a transformation")
            action = _choice(clause.items[1], POLICIES[what], f"a policy for `{what}`")
            self.ruleset.declared_policies.append((key, what, Policy(action, name)))

    def _op(self, form: Form) -> None:
        flags, roles = set(), []
        for clause in form.arguments:
            if isinstance(clause, Form):
                at = clause.items[0] if clause.items else clause
                effect = _choice(at, sorted(FLAGS | OPERAND_ROLES), "an effect")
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
        names = [_string(name, "an op's name") for name in form.arguments if isinstance(name, Atom)]
        if not (names and (flags or roles)):
            raise mistake(form, 'expected (op EFFECT... "NAME"...), such as (op (pure) "my.add")')
        self.ruleset.ops.update(dict.fromkeys(names, Behaviour.of(frozenset(flags), tuple(roles))))

    def _cost(self, form: Form) -> None:
        numbers = [str(argument) for argument in form.arguments[1:]]
        if not (1 <= len(numbers) <= 2 and all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", n) for n in numbers)):
            raise mistake(form, 'expected (cost "OP" SCALAR-CYCLES VECTOR-CYCLES); the last may be left out')
        self.ruleset.op_costs[_string(form.arguments[0], "an op's name")] = tuple(map(float, numbers))
