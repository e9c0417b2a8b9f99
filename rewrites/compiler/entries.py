"""The functions that a library exports.

Each gets an *entry*: a new function that calls it, has a name that C can spell, and is all that stays public.
A *guard* is called before the entry, with the same arguments, and only asserts. They come in *stages*.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eggfuse.compiler.signature import ELEMENTS, Operand, Signature
from eggfuse.execution.program import Program, programs
from eggfuse.frontend.ir import Op, Type
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source
from eggfuse.frontend.types import memref_of
from eggfuse.lift.origins import Origins
from eggfuse.lowering.pipeline import run_passes
from eggfuse.model.memory import Origin, Provenance
from eggfuse.options import Options
from eggfuse.ruleset.loader import load

ENTRY = "entry"


def entry_name(number: int, stage: str = ENTRY) -> str:
    return f"eggfuse_{stage}{number}"


def _program(source: Source) -> Program:
    found = [program for program in programs(parse(source)) if program.entries()]
    if len(found) != 1:
        raise source.error(
            0, "public functions stand in several modules" if found else "no function is public"
        )
    return found[0]


def _chosen(source: Source, program: Program, function: str | None, every: bool) -> list[str]:
    public = program.entries()
    if function is None and (every or len(public) == 1):
        return public
    if (function or "main") not in public:
        problem = f"there is no public function @{function}" if function else "name the `function` to compile"
        raise source.error(0, f"{problem}; there are: {', '.join(public)}")
    return [function or "main"]


def _operand(source: Source, function: Op, type: Type) -> Operand:
    if type.text in ELEMENTS and ELEMENTS[type.text].scalar:
        return Operand(type.text, type.text)
    if type.element and type.element.text in ELEMENTS and type.shape is not None:
        plain = memref_of(type.shape, type.element).text
        if type.text in (plain, plain.replace("memref", "tensor", 1)):
            return Operand(type.text, type.element.text, type.shape)
        if type.strides is not None and not type.space:
            return Operand(type.text, type.element.text, type.shape, type.strides, type.offset or 0)
    raise source.error(
        function.start,
        f"cannot pass a `{type.text}`: a compiled function takes and returns integers, f32, f64, "
        "and ranked tensors and strided memrefs of numbers",
    )


def _signature(source: Source, program: Program, symbol: str, assume_noalias: bool) -> Signature:
    op, form = program.symbols[symbol], program.functions[symbol]
    parameters = [
        _operand(source, op, type)._replace(distinct=type.kind == "memref" and (promised or assume_noalias))
        for type, promised in zip(form.parameters, form.noalias, strict=True)
    ]
    return Signature(symbol, tuple(parameters), tuple(_operand(source, op, type) for type in form.results))


def _entry(program: Program, symbol: str, number: int, stage: str) -> str:
    form = program.functions[symbol]
    takes, gives = (", ".join(type.text for type in types) for types in (form.parameters, form.results))
    declared = ", ".join(f"%a{k}: {type.text}" for k, type in enumerate(form.parameters))
    passed = ", ".join(f"%a{k}" for k in range(len(form.parameters)))
    results = ", ".join(f"%r{k}" for k in range(len(form.results)))
    returned = gives if stage == ENTRY else ""
    callee = "".join(f"\\{byte:02X}" for byte in symbol.encode())
    return (
        f" func.func @{entry_name(number, stage)}({declared}) -> ({returned}) "
        "attributes {llvm.emit_c_interface} { "
        f'{results and results + " = "}func.call @"{callee}"({passed}) : ({takes}) -> ({gives}) '
        f"func.return {returned and f'{results} : {returned}'} }}"
    )


def _written(function: Op, origins: Origins) -> Iterator[int]:
    """The positions of the arguments that it may store to."""
    arguments = function.regions[0][0].arguments
    for op in function.walk():
        for target, write in origins.touched(op) if op is not function else ():
            origin = target if isinstance(target, Origin) else origins.of(target)
            if write and origin.value in arguments:
                yield arguments.index(origin.value)
            elif write and origin.provenance in (Provenance.UNKNOWN, Provenance.CALLEES, Provenance.WORLD):
                yield from range(len(arguments))


def signatures_of(source: Source, options: Options, function: str | None, *, every: bool) -> list[Signature]:
    """Of `function`, or else of `every` public one, or else of the only one or `main`."""
    program = _program(source)
    for symbol, variable in program.globals.items():
        if variable.type.element and variable.type.element.kind == "memref":
            raise source.error(program.symbols[symbol].start, "a global cannot keep a memref between calls")
    symbols = _chosen(source, program, function, every)
    return [_signature(source, program, symbol, options.assume_noalias) for symbol in symbols]


def with_writes(signatures: Sequence[Signature], loops: Source, options: Options) -> Iterator[Signature]:
    """Knowing which arguments each function of the lowered program may store to."""
    program = _program(loops)
    origins = Origins(program.module, load(options.rules).ops, False)
    for signature in signatures:
        written = set(_written(program.symbols[signature.name], origins))
        parameters = [
            parameter._replace(written=k in written and parameter.type.startswith("memref"))
            for k, parameter in enumerate(signature.parameters)
        ]
        yield signature._replace(parameters=tuple(parameters))


def with_entries(loops: Source, signatures: Sequence[Signature], stage: str = ENTRY) -> str:
    program = _program(loops)
    end = program.symbols[signatures[0].name].end
    entries = "".join(_entry(program, signature.name, k, stage) for k, signature in enumerate(signatures))
    exported = ",".join(entry_name(k, stage) for k in range(len(signatures)))
    passes = [f"symbol-privatize{{exclude={exported}}}", "inline", "symbol-dce", "canonicalize"]
    return run_passes(Source(loops.name, loops.text[:end] + entries + loops.text[end:]), passes)
