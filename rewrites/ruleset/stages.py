"""The e-graphs that a rule runs in. A rule that would match in none of them is a mistake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from eggfuse.ruleset.sexpr import Atom, Expression, Form, mistake
from eggfuse.ruleset.signature import VERBS, Signatures
from eggfuse.ruleset.typecheck import calls

# Each is named after the term that it starts from, but `Triple` starts from a `Seq` of three loops.
STAGES = ("Loop", "Seq", "Triple", "Built", "Stored", "Always")
_OF_A_TERM = {
    **dict.fromkeys(("Loop", "Unit"), ("Loop", "Seq", "Triple")),
    "Seq": ("Seq", "Triple"),
    "Distribute": ("Loop",),
}
_OF_A_SORT = {"Nest": ("Built",), "Form": ("Built",), "Storage": ("Stored",), "Version": ("Always",)}


def _allowed(call: Form, signatures: Signatures) -> Sequence[str]:
    if (signature := signatures.get(call.head)) is None:
        return STAGES
    if signature.kind == "constructor":
        return _OF_A_TERM.get(call.head) or _OF_A_SORT.get(signature.result, STAGES)
    return signature.stages + ("Triple",) * ("Seq" in signature.stages) or STAGES


def _loops(nest: Expression) -> list[Expression]:
    if isinstance(nest, Form) and nest.head == "Seq":
        return [loop for part in nest.arguments for loop in _loops(part)]
    return [nest]


def _refuse_shape(pattern: Form) -> None:
    """For the patterns that no e-graph ever holds."""
    if pattern.head == "Built" and isinstance(body := pattern.arguments[1], Form) and body.head != "Leaf":
        hint = "match (Built k x), and ask facts such as (fused x)"
        raise mistake(body, f"this never matches: the body of a `Built` loop has no parts; {hint}")
    if (
        pattern.head == "Stored"
        and isinstance(buffer := pattern.arguments[0], Form)
        and buffer.head == "Array"
    ):
        raise mistake(buffer, 'this never matches: match (Stored b), and ask (named b "%NAME")')
    if pattern.head == "Seq":
        loops = _loops(pattern)
        if len(loops) > 3:
            raise mistake(pattern, "this never matches: a `Seq` has two or three loops")
        bodies = [
            part.arguments[1] if isinstance(part, Form) and part.head == "Loop" else part for part in loops
        ]
        names = [body.text for body in bodies if isinstance(body, Atom)]
        if len(set(names)) < len(names):
            raise mistake(
                pattern, "this never matches: the loops of a `Seq` differ, so each needs its own name"
            )


def _refuse_idle(action: Form) -> None:
    """For a wish about a `Seq` that changes none of its loops."""
    for term in (side for side in action.arguments if isinstance(side, Form) and side.head == "Seq"):
        if all(call.head in ("Seq", "Loop") for call in calls(term)):
            hint = "loops keep the input's order, and (forbid (Join x y)) keeps two of them apart"
            raise mistake(term, f"this `Seq` has no new body, so it asks for nothing: {hint}")


def _spelled(call: Form) -> str:
    """The name that the author wrote there, which may be that of a definition."""
    return call.source.text[call.offset + 1 :].split(None, 1)[0].rstrip(")")


def _listed(stages: Sequence[str]) -> str:
    return " or ".join(f"`{stage}`" for stage in stages if stage != "Triple") or "`Seq`"


def _needed(premise: Expression) -> Iterator[Form]:
    """The calls in it, but for those in an `or`, which may do without any one of them."""
    if isinstance(premise, Form) and premise.head != "or":
        yield premise
        yield from (call for argument in premise.arguments for call in _needed(argument))


def _refuse_mixing(premises: Sequence[Expression], made: Sequence[Form], signatures: Signatures) -> None:
    """For facts that are worked out for one decision, beside the facts or terms of another."""
    asked = [call for premise in premises for call in _needed(premise)]
    own = [(c, signatures[c.head]) for c in (*asked, *made) if c.head in signatures]
    facts = [(call, signature) for call, signature in own if signature.decisions and signature.subject]
    for (fact, first), (call, second) in product(facts, own):
        if second.decisions and first.decisions.isdisjoint(second.decisions):
            terms = [
                name for names in sorted(first.decisions) for name in names if not signatures[name].subject
            ]
            served = " or ".join(f"`{name}`" for name in dict.fromkeys(terms))
            why = f"`{_spelled(fact)}` is worked out for {served}, and does not go with `{_spelled(call)}`"
            raise mistake(call, f"this rule never applies: {why}")


def stages_of(
    premises: Sequence[Expression], actions: Sequence[Expression], signatures: Signatures
) -> tuple[str, ...]:
    """Both have their definitions written out."""
    asked = [call for premise in premises for call in calls(premise)]
    made = [call for action in actions for call in calls(action)]
    stages: tuple[str, ...] = STAGES
    for call in asked:
        _refuse_shape(call)
    for call in (call for call in made if VERBS.get(call.head)):
        _refuse_idle(call)
    terms = [
        call for call in asked if call.head in signatures and signatures[call.head].kind == "constructor"
    ]
    heads = {call.head for call in terms}
    if any(len(_loops(call)) == 3 for call in terms):
        stages = ("Triple",)
    elif any(call.head in VERBS for call in made):
        # What a rule says about loops without rewriting them is also wanted where they meet others.
        joins = any(call.head == "Join" for loop in terms if loop.head == "Loop" for call in calls(loop))
        stages = ("Seq",) if "Seq" in heads or joins else ("Loop",) if "Loop" in heads else STAGES
    for call in (*terms, *asked):
        allowed = _allowed(call, signatures)
        if not set(stages) & set(allowed):
            where = f"`{_spelled(call)}` belongs to the {_listed(allowed)} stage"
            raise mistake(call, f"this rule never matches: {where}, and the rest of it to {_listed(stages)}")
        stages = tuple(stage for stage in stages if stage in allowed)
    for call in made:
        allowed = _allowed(call, signatures)
        if not set(stages) & set(allowed):
            if allowed == ("Built",):
                raise mistake(
                    call, f"`{_spelled(call)}` applies to a settled loop: match (Built k x) instead"
                )
            if stages == ("Built",):
                raise mistake(call, f"a `Built` loop is settled, and cannot become a `{call.head}` again")
            where = f"`{_spelled(call)}` is made in the {_listed(allowed)} stage"
            raise mistake(call, f"{where}, and this rule runs in {_listed(stages)}")
        stages = tuple(stage for stage in stages if stage in allowed)
    _refuse_mixing(premises, made, signatures)
    return stages
