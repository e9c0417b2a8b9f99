"""A dependence in words: its two accesses, two iterations in which they meet, and how sure it is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import islpy as isl

from eggfuse.analysis.dependences import Dependence
from eggfuse.analysis.distances import Witness, distance, witness
from eggfuse.analysis.effort import question
from eggfuse.analysis.sets import touched
from eggfuse.frontend.ir import Op, SymbolForm
from eggfuse.model.affine import Affine, constant
from eggfuse.model.memory import MAY_NOT_RETURN, Access, Pattern, Provenance
from eggfuse.model.schedule import Paths
from eggfuse.model.statement import Domain, Statement
from eggfuse.remarks.reason import Reason, Reporter, describe, noun
from eggfuse.search.graph import Graph, Group

LONGEST_CHAIN = 6  # steps of a detour that are traced
MOST_ACCESS_PAIRS = 400
_Instance = tuple[Domain, Pattern, tuple[int, ...]]


@question
def _common_element(first: _Instance, second: _Instance) -> tuple[int, ...] | None:
    """One that both touch. It is empty if which one depends on run-time values."""

    def elements(domain: Domain, pattern: Pattern, counters: tuple[int, ...]) -> isl.Set:
        reach = touched(domain, pattern)
        for k, value in enumerate(counters):
            reach = reach.fix_val(isl.dim_type.in_, k, value)
        return reach.range()

    common = elements(*first).intersect(elements(*second))
    if common.is_empty():
        return None
    if any(name[0] == "p" for name in first[1].variables | second[1].variables):
        return ()
    point = common.sample_point()
    return tuple(
        point.get_coordinate_val(isl.dim_type.set, k).to_python() for k in range(len(first[1].index))
    )


def _accesses(edge: Dependence, pair: Witness | None) -> tuple[Access, Access, tuple[int, ...]]:
    """Two that conflict, and with a witness the element at which they do."""
    assert edge.buffers
    source, sink = (
        [a for a in s.accesses if a.buffer is b] for s, b in zip(edge[:2], edge.buffers, strict=True)
    )
    conflicts = [(a, b) for a in source for b in sink if a.write or b.write]
    conflicts.sort(key=lambda both: (not both[0].write, both[1].write))
    if pair and not edge.aliased:
        earlier, later = edge.source.shape.domain, edge.sink.shape.domain
        for a, b in conflicts[:MOST_ACCESS_PAIRS]:
            element = _common_element((earlier, a.pattern, pair.source), (later, b.pattern, pair.sink))
            if element is not None:
                return a, b, element
    return *conflicts[0], ()


def _iteration(reporter: Reporter, statement: Statement, counters: Sequence[int]) -> str:
    known: dict[str, Affine] = {f"i{k}": constant(value) for k, value in enumerate(counters)}
    indices = [
        f"{axis.name} = {reporter.spell(axis.header.start.substitute(known) + axis.header.step * counter)}"
        for axis, counter in zip(statement.axes, counters, strict=True)
    ]
    return ", ".join(indices)


def _effect(access: Access, element: Sequence[int] = ()) -> str:
    """Such as "writes %a[3]"."""
    if access.buffer.origin.provenance is Provenance.EXIT:
        return "may never return"
    if access.buffer.origin.provenance in MAY_NOT_RETURN:
        return "may read and write whatever it can reach"
    verb = "write" if access.write else "read"
    exact = None not in access.pattern.index
    subscripts = (
        str(list(element))
        if element and None not in access.buffer.extents[:1] and not access.buffer.cell
        else ""
    )
    does = f"{verb}s" if access.pattern.certain else f"may {verb}"
    return f"{does} {'' if exact or subscripts else 'any element of '}{access.buffer.name}{subscripts}"


def _may_not_return(op: Op) -> Reason:
    return Reason("dependence", f"{noun(op)} may never return, and what follows may rely on that")


def _exit(statement: Statement) -> Access:
    return next(access for access in statement.accesses if access.buffer.origin.provenance in MAY_NOT_RETURN)


def _doubt(reporter: Reporter, first: Access, second: Access) -> Reason | None:
    """Why the two are only taken to conflict, if they are not known to."""
    for access in (first, second):
        op = access.op
        if access.buffer.origin.provenance is Provenance.EXIT:
            return _may_not_return(op)
        if isinstance(op.form, SymbolForm):
            if access.buffer.origin.provenance in MAY_NOT_RETURN:
                clause = (
                    f"{noun(op)} runs code that cannot be analysed, and may touch any memory that escapes"
                )
                return Reason("call", clause, "inline the function, or move the call away from these loops")
            clause = (
                f"{noun(op)} may {'write' if access.write else 'read'} any element of {access.buffer.name}"
            )
            return Reason("call", clause, "inline the function, so that its subscripts can be seen")
        if access.buffer.origin.provenance in MAY_NOT_RETURN:
            if reporter.ops[op.name].known:
                return Reason("unknown-op", f"`{op.name}` has effects that no memory access may cross")
            return Reason(
                "unknown-op", f"`{op.name}` is not described, and may touch any memory", describe(op)
            )
    if first.buffer is second.buffer:
        return None
    origins = first.buffer.origin, second.buffer.origin
    clause = f"{first.buffer.name} and {second.buffer.name} may overlap"
    if origins[0] is origins[1] and first.buffer.name == second.buffer.name:
        clause = f"{first.buffer.name} is read as rows of a width that not all of its subscripts keep to"
        return Reason("dependence", clause, "give it a shape with a dimension for each index")
    if origins[0] is origins[1]:
        remedy = f"index {origins[0].name} directly, or through subviews with constant strides"
        return Reason("aliasing", f"{clause}, as views of {origins[0].name}", remedy)
    remedy = "if they never do, mark arguments {llvm.noalias} or pass --assume-noalias"
    if any(origin.provenance is Provenance.UNKNOWN for origin in origins):
        remedy = "if they never do, pass both through `memref.distinct_objects`"
    if not reporter.options.runtime_checks:
        clause += ", and runtime checks are turned off"
    elif reporter.program.device:
        clause += ", and device code gets no runtime check"
    return Reason("aliasing", clause, remedy)


def _surest(edges: Iterable[Dependence]) -> list[Dependence]:
    """One that is known to exist comes first, since no promise about aliasing would remove it."""

    def doubtful(edge: Dependence) -> bool:
        return edge.aliased or any(
            buffer.origin.provenance in MAY_NOT_RETURN for buffer in edge.buffers or ()
        )

    return sorted(edges, key=doubtful)


def broken(
    reporter: Reporter, edges: Sequence[Dependence], paths: Paths, clause: str, *, parallel: bool
) -> Reason | None:
    """For a dependence that the last loop of `paths` runs backward or, if `parallel`, carries.

    `clause` has `{}` for the buffer.
    """
    for edge in _surest(edges):
        least, most = distance([edge], paths, ordered=parallel)
        if edge.relation is None or not (least < 0 or (parallel and most > 0)):
            continue
        if edge.buffers is None:
            return _may_not_return(_exit(edge.source).op)._replace(culprits=(edge.source, edge.sink))
        relation = edge.relation
        if parallel and relation.ordered is not relation.pairs:
            relation = replace(relation, pairs=relation.ordered)
        pair = witness(relation, paths[edge.source], paths[edge.sink], least < 0)
        first, second, element = _accesses(edge, pair)
        reason = _doubt(reporter, first, second)
        effects = _effect(first, element), _effect(second, element)
        vague = None in first.pattern.index + second.pattern.index
        # Iterations are named only if they are known to run, and to meet.
        exact = not vague and edge.source.shape.domain.exact and edge.sink.shape.domain.exact
        if pair is None or edge.aliased or not exact or first.buffer.origin.provenance in MAY_NOT_RETURN:
            effects = _effect(first), _effect(second)
            notes = f"this {effects[0]}", f"then this {effects[1]}"
        else:
            notes = (
                f"iteration {_iteration(reporter, edge.source, pair.source)} {effects[0]}",
                f"then iteration {_iteration(reporter, edge.sink, pair.sink)} {effects[1]}",
            )
        if not (exact and first.pattern.certain and second.pattern.certain):
            clause = clause.replace("would", "could")
        remedy = "make the subscripts affine; as it is, they could be any element" if vague else ""
        reason = reason or Reason("dependence", clause.format(first.buffer.name), remedy)
        reason = reason._replace(culprits=(edge.source, edge.sink))
        return reason.noting(reporter.note(first.op, notes[0]), reporter.note(second.op, notes[1]))
    return None


def in_between(reporter: Reporter, graph: Graph, first: Group, second: Group, obstacle: Group) -> Reason:
    """`obstacle` waits for `first`, and `second` waits for it."""
    if not graph.between(obstacle, second):
        return Reason("effort", "too much code lies between them to find out whether it can be moved")
    chain = [obstacle, second]
    while len(chain) < LONGEST_CHAIN and not graph.between(first, chain[0]):
        if not (earlier := graph.detour(first, chain[0])[0]):
            break
        chain.insert(0, earlier)
    hops = [_surest(edges)[0] for a, b in pairwise([first, *chain]) if (edges := graph.between(a, b))]
    notes = []
    doubts: list[Reason] = []
    for edge in hops:
        if edge.buffers is None:
            values = sorted(value.name for value in edge.sink.uses() if value.owner is edge.source.top)
            if not values and edge.source.may_not_return():
                access = _exit(edge.source)
                doubts.append(_doubt(reporter, access, access) or _may_not_return(access.op))
            wait = f"has to wait for line {reporter.place(edge.source.op).line}"
            notes.append(
                reporter.note(edge.sink.op, f"this uses {', '.join(values)}" if values else f"this {wait}")
            )
        else:
            earlier_access, access, _ = _accesses(edge, None)
            doubts += filter(None, [_doubt(reporter, earlier_access, access)])
            if not access.buffer.cell:
                line = reporter.place(earlier_access.op).line
                notes.append(
                    reporter.note(access.op, f"this {_effect(access)}, and has to wait for line {line}")
                )
    start = hops[0]
    between = next(group for group in chain if start.sink in group.statements)
    reason = Reason("dependence", "", notes=tuple(notes), culprits=(start.source, hops[-1].sink))
    if start.buffers and start.buffers[0].cell and start.source in first.statements and not between.loops:
        name = start.buffers[0].name
        return reason._replace(clause=f"it depends on {name}, which is ready only when that loop has ended")
    if between.loops:
        op = start.sink.axes[between.loops[0].bands[start.sink].axis].op
    else:
        op = _accesses(start, None)[1].op if start.buffers else start.sink.op
    clause = f"{noun(op)} on line {reporter.place(op).line} has to run between them"
    if not doubts:
        return reason._replace(clause=clause)
    cause, why, remedy, *_ = doubts[0]
    return reason._replace(
        cause=cause, clause=f"{clause}, since {why.replace(noun(op), 'it')}", remedy=remedy
    )
