"""A library's C interface: the header, and the functions behind it that call MLIR's.

const char *model_main(const float *arg0, int64_t arg0_size0, model_f32_2d *result0);
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib.resources import files

from eggfuse.compiler.entries import entry_name
from eggfuse.compiler.signature import ELEMENTS, Operand, Signature, c_name

_USAGE = """\
/* Written by eggfuse compile. The library runs on the kind of processor that it was compiled on.

   Arrays are in row-major order. Each size or stride that a type leaves open is an argument after its array;
   strides count elements. A function returns NULL, or else a message and no results. Every array that it
   returns is new: read `data`, and then call free(allocated). Threads may call at the same time. */"""


def _result_type(prefix: str, result: Operand) -> str:
    scalar = result.shape is None
    return (
        ELEMENTS[result.element].c
        if scalar
        else c_name(prefix, result.element, f"{len(result.shape or ())}d")
    )


def _extents(name: str, known: Sequence[int | None]) -> list[str]:
    return [f"{name}{k}" if extent is None else str(extent) for k, extent in enumerate(known)]


def _parameters(prefix: str, signature: Signature) -> Iterator[str]:
    for k, parameter in enumerate(signature.parameters):
        element = ELEMENTS[parameter.element].c
        if parameter.shape is None:
            yield f"{element} arg{k}"
            continue
        yield f"{'' if parameter.written else 'const '}{element} *arg{k}"
        for kind, known in (("size", parameter.shape), ("stride", parameter.strides or ())):
            yield from (f"int64_t arg{k}_{kind}{d}" for d, extent in enumerate(known) if extent is None)
    yield from (f"{_result_type(prefix, result)} *result{k}" for k, result in enumerate(signature.results))


def _prototype(prefix: str, signature: Signature) -> str:
    return (
        f"const char *{c_name(prefix, signature.name)}({', '.join(_parameters(prefix, signature)) or 'void'})"
    )


def _structs(prefix: str, signatures: Sequence[Signature]) -> Iterator[str]:
    arrays = {_result_type(prefix, r): r for s in signatures for r in s.results if r.shape is not None}
    for name, result in arrays.items():
        sizes = f" int64_t sizes[{len(result.shape)}];" if result.shape else ""
        yield f"typedef struct {{ void *allocated; {ELEMENTS[result.element].c} *data;{sizes} }} {name};"


def _declaration(prefix: str, signature: Signature) -> str:
    notes = [str(signature).replace("*/", "* /")]
    notes += [
        f"arg{k} must not overlap another argument." for k, p in enumerate(signature.parameters) if p.distinct
    ]
    return "/* " + "\n   ".join(notes) + f" */\n{_prototype(prefix, signature)};\n"


def header(prefix: str, signatures: Sequence[Signature]) -> str:
    guard = c_name(prefix, "h").upper()
    lines = [
        _USAGE,
        f"#ifndef {guard}",
        f"#define {guard}",
        "",
        "#include <stdbool.h>",
        "#include <stdint.h>",
        "",
    ]
    lines += ["#ifdef __cplusplus", 'extern "C" {', "#endif", "", *_structs(prefix, signatures), ""]
    lines += [_declaration(prefix, signature) for signature in signatures]
    return "\n".join([*lines, "#ifdef __cplusplus", "}", "#endif", "#endif", ""])


def _descriptor(name: str, parameter: Operand) -> str:
    sizes = _extents(f"{name}_size", parameter.shape or ())
    dense = [" * ".join(["(int64_t)1", *sizes[k + 1 :]]) for k in range(len(sizes))]
    strides = dense if parameter.strides is None else _extents(f"{name}_stride", parameter.strides)
    base = f"(char *){name} - {parameter.offset * ELEMENTS[parameter.element].size}"
    return f"&(MEMREF({len(sizes)})){{{base}, {base}, {parameter.offset}, {{{', '.join(sizes + strides)}}}}}"


def _held_as(result: Operand) -> str:
    """LLVM defines only the lowest bit of an `i1`."""
    if result.shape is not None:
        return f"MEMREF({len(result.shape)})"
    return "uint8_t" if result.element == "i1" else ELEMENTS[result.element].c


def _handed_over(k: int, result: Operand) -> Iterator[str]:
    if result.shape is None:
        yield f"*result{k} = found.r{k}{' & 1' * (result.element == 'i1')};"
        return
    yield f"release(result{k}->allocated = found.r{k}.allocated);"
    yield f"result{k}->data = (void *)found.r{k}.aligned;"
    yield from (
        f"result{k}->sizes[{d}] = found.r{k}.sizes_and_strides[{d}];" for d in range(len(result.shape))
    )


def _definition(prefix: str, signature: Signature, number: int, stages: Sequence[str]) -> Iterator[str]:
    """MLIR's C wrapper returns a lone scalar, and stores any other results through its first argument."""
    callee, results = f"_mlir_ciface_{entry_name(number)}", signature.results
    types = [ELEMENTS[p.element].c if p.shape is None else "void *" for p in signature.parameters]
    passed = [
        f"arg{k}" if p.shape is None else _descriptor(f"arg{k}", p)
        for k, p in enumerate(signature.parameters)
    ]
    guards = [f"_mlir_ciface_{entry_name(number, stage)}" for stage in stages]
    checking = [f"{guard}({', '.join(passed)});" for guard in guards]
    yield from (f"void {guard}({', '.join(types) or 'void'});" for guard in guards)
    returns = len(results) == 1 and results[0].shape is None
    if results and not returns:
        types, passed = ["void *", *types], ["&found", *passed]
    yield f"{_held_as(results[0]) if returns else 'void'} {callee}({', '.join(types) or 'void'});"
    yield f"{_prototype(prefix, signature)} {{"
    yield f"struct {{ {' '.join(f'{_held_as(r)} r{k};' for k, r in enumerate(results))} }} found;"
    yield "if (setjmp(call.failure)) return finish(call.message);"
    yield from checking
    yield f"{'found.r0 = ' * returns}{callee}({', '.join(passed)});"
    arrays = [(k, result, len(result.shape)) for k, result in enumerate(results) if result.shape is not None]
    yield f"Memref *arrays[] = {{{', '.join(f'(Memref *)&found.r{k}' for k, _, _ in arrays)}}};"
    for n, (_, result, rank) in enumerate(arrays):
        yield f"isolate(arrays[{n}], {rank}, {ELEMENTS[result.element].size}, arrays, {n});"
    for k, result in enumerate(results):
        yield from _handed_over(k, result)
    yield "return finish(NULL);\n}"


def implementation(prefix: str, signatures: Sequence[Signature], stages: Sequence[str]) -> str:
    """`stages` are those of its guards. The string `PREFIX__signature` describes the first function."""
    lines = [
        files("eggfuse.compiler").joinpath("runtime.c").read_text("utf-8"),
        *_structs(prefix, signatures),
    ]
    for number, signature in enumerate(signatures):
        lines += _definition(prefix, signature, number, stages)
    described = "".join(f"\\{byte:03o}" for byte in signatures[0].to_json().encode())
    return "\n".join([*lines, f'const char *const {c_name(prefix)}__signature = "{described}";', ""])
