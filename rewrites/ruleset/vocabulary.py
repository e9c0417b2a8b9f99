"""The sorts, terms, facts and definitions that rules may use.

A name that a user declares hides the built-in one, so that no new built-in name breaks a rule file.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from eggfuse.frontend.source import Source
from eggfuse.ruleset.arguments import one_of
from eggfuse.ruleset.definitions import read_definition
from eggfuse.ruleset.rule import written_out
from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import PRIMITIVE, VERBS, Signature
from eggfuse.ruleset.typecheck import CONNECTIVES, is_name

_DECLARATIONS = ("datatype", "facts", "decision", "function", "relation", "define")
_COMMANDS = ("let", "rule", "rewrite", "attribute", "op", "cost", "relation", "ruleset")
_RESERVED = ("min", "max", "union", *_COMMANDS)
_KEYWORDS = (*VERBS, *CONNECTIVES, "define", "facts", "decision")  # that a user's name may hide
_SUFFIX = ".own"  # no name that an author can write has a dot


class _Own(Atom):
    """The user's name, where a built-in one is spelled the same."""

    @staticmethod
    def of(name: Atom) -> _Own:
        return _Own(name.source, name.offset, name.text + _SUFFIX)

    def __str__(self) -> str:
        return self.text.removesuffix(_SUFFIX)


def _shadowed(form: Form, names: Container[str]) -> Form:
    """With each use of one of `names` marked as the user's."""
    items: list[Expression] = [
        _shadowed(item, names) if isinstance(item, Form) else item for item in form.items
    ]
    if form.head in names and isinstance(head := items[0], Atom):
        items[0] = _Own.of(head)
    return form._replace(items=tuple(items))


def _filled(forms: Sequence[Form]) -> set[str]:
    """The relations that get rows in these forms, given outright or by a rule."""
    lists = [
        [item for item in form.arguments if isinstance(item, Form)] for form in forms if form.head == "rule"
    ]
    actions = [action for halves in lists for half in halves[1:2] for action in half.items]
    return {row.head for row in (*forms, *actions) if isinstance(row, Form)}


class Vocabulary:
    """Fills in `signatures`. Only the relations and functions of `schema` are facts."""

    def __init__(self, signatures: dict[str, Signature], schema: Source) -> None:
        self._signatures, self._schema = signatures, schema
        self._sorts = [*PRIMITIVE]
        self._declared: set[str] = set()  # the text of each declaration
        self._section: tuple[tuple[str, ...], tuple[str, ...]] = (), ()  # the stages and subject of facts
        self._taken: set[str] = set()  # the built-in names, once the user's files begin
        self._shadowed: set[str] = set()  # those of them that the user has declared anew
        self._filled: set[str] = set()

    def for_user(self, signatures: dict[str, Signature], forms: Sequence[Form]) -> Vocabulary:
        """A copy that goes on to fill in a copy of the signatures. `forms` are all that will follow."""
        new = Vocabulary(signatures, self._schema)
        new._sorts, new._declared = list(self._sorts), set(self._declared)
        new._taken, new._filled = {*signatures, *_KEYWORDS}, _filled(forms) - {"forbid", "penalty"}
        return new

    def repeats(self, form: Form) -> bool:
        """Whether it only declares again what is known, as a copy of any release's schema does."""
        if form.head not in _DECLARATIONS or form.head in self._shadowed:
            return False
        name, known = str(form.arguments[0]) if form.arguments else "", str(form) in self._declared
        self._declared.add(str(form))
        if form.source is self._schema:
            return False
        if form.head == "datatype":
            terms = form.arguments[1:]
            return name in self._sorts and all(
                isinstance(t, Form) and t.head in self._signatures for t in terms
            )
        return known and not (name in self._taken - self._shadowed and name in self._filled)

    def resolved(self, form: Form) -> Form:
        return _shadowed(form, self._shadowed) if self._shadowed else form

    def datatype(self, form: Form) -> None:
        sort, *variants = form.arguments
        self._sorts.append(str(sort))
        for variant in variants:
            assert isinstance(variant, Form)
            self._signatures[variant.head] = Signature(
                "constructor", tuple(map(str, variant.arguments)), str(sort)
            )

    def facts(self, form: Form) -> None:
        subject, *stages = form.arguments
        assert isinstance(subject, Form)
        self._section = tuple(map(str, stages)), tuple(map(str, subject.items))

    def decision(self, form: Form) -> None:
        names = tuple(map(str, form.arguments))
        for name in names:
            known = self._signatures[name]
            self._signatures[name] = known._replace(decisions=known.decisions | {names})

    def function(self, form: Form) -> None:
        name, parameters, result = form.arguments
        assert isinstance(parameters, Form)
        sorts = tuple(map(str, parameters.items))
        self._signatures[str(name)] = Signature("function", sorts, str(result), *self._section)

    def _declare(self, name: Atom, signature: Signature) -> None:
        if name.text in self._taken - self._shadowed and name.text not in _RESERVED:
            self._shadowed.add(name.text)
            name = _Own.of(name)
        if name.text in self._signatures or name.text in _RESERVED or name.text in self._shadowed:
            raise mistake(name, f"`{name}` is already declared")
        self._signatures[name.text] = signature

    def relation(self, form: Form) -> None:
        match form.arguments:
            case (Atom() as name, Form(items=parameters)) if is_name(name):
                sorts = tuple(one_of(parameter, self._sorts, "a sort") for parameter in parameters)
                in_schema = form.source is self._schema
                self._declare(name, Signature("relation", sorts, "", *(self._section if in_schema else ())))
            case _:
                raise mistake(form, "expected (relation NAME (SORT...))")

    def define(self, form: Form, constants: Mapping[str, Expression]) -> None:
        match form.arguments:
            case (Form(items=(Atom() as name, *parameters)) as header, body) if is_name(name):
                hidden = set(map(str, parameters))
                body = written_out(body, {k: v for k, v in constants.items() if k not in hidden})
                self._declare(name, read_definition(header, body, self._signatures))
            case _:
                raise mistake(form, "expected (define (NAME PARAMETER...) TERM)")
