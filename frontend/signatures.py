"""The result types of pretty ops that have no form, from the types at their end.

A wrong type is worse than none, so each op is listed, and a signature of another shape gives nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from eggfuse.frontend.errors import Unsupported
from eggfuse.frontend.ir import Type
from eggfuse.frontend.reading import Reading
from eggfuse.frontend.types import BOOLEAN, INDEX, parse_type, with_element

# From the types before `to`, `into`, `from` or `->`, and those after it, to the types of the results.
Rule: TypeAlias = Callable[[list[Type], list[Type]], list[Type]]

_SEPARATORS = ("to", "into", "from", "->")


def _element(type: Type) -> Type:
    if type.element is None:
        raise Unsupported
    return type.element


def _names(**dialects: str) -> list[str]:
    return [f"{dialect}.{name}" for dialect, names in dialects.items() for name in names.split()]


_ELEMENTWISE = _names(
    arith="""addf addi andi ceildivsi ceildivui divf divsi divui floordivsi maximumf maxnumf maxsi maxui
        minimumf minnumf minsi minui mulf muli negf ori remf remsi remui shli shrsi shrui subf subi xori
        maxf minf""",
    math="""absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh ctlz ctpop
        cttz erf erfc exp exp2 expm1 floor fma ipowi log log10 log1p log2 powf round roundeven rsqrt sin
        sinh sqrt tan tanh trunc""",
    complex="add atan2 conj cos div exp expm1 log log1p mul neg pow rsqrt sign sin sqrt sub tan tanh",
    vector="fma",
)
_INDEX_VALUED = _names(
    index="""add and ceildivs ceildivu divs divu floordivs maxs maxu mins minu mul or rems remu shl shrs
        shru sizeof sub xor""",
    memref="dim rank extract_aligned_pointer_as_index",
    tensor="dim rank",
    affine="linearize_index",
    gpu="thread_id block_id block_dim grid_dim global_id lane_id",
    linalg="index",
    vector="vscale",
)
_CONVERSIONS = _names(
    arith="""bitcast extf extsi extui fptosi fptoui index_cast index_castui scaling_extf scaling_truncf
        sitofp truncf trunci uitofp""",
    index="casts castu",
    complex="bitcast",
    memref="""cast memory_space_cast realloc reshape subview view reinterpret_cast collapse_shape
        expand_shape transpose extract_strided_metadata atomic_rmw""",
    vector="""bitcast broadcast shape_cast type_cast transpose insert insert_strided_slice
        extract_strided_slice multi_reduction reduction contract gather expandload""",
    tensor="cast collapse_shape expand_shape extract_slice insert_slice",
    bufferization="clone to_buffer to_tensor",
    builtin="unrealized_conversion_cast",
    func="call call_indirect",
    scf="while",
)
_AFTER_ARROW = _names(scf="if execute_region index_switch", affine="if", memref="alloca_scope")
_FIRST = _names(
    math="fpowi",
    complex="create constant powi",
    memref="alloc alloca get_global assume_alignment",
    vector="create_mask splat step from_elements",
    tensor="empty from_elements insert splat",
    ub="poison",
    llvm="mlir.undef mlir.poison mlir.zero mlir.constant",
)
_ALL = _names(arith="addui_extended", memref="distinct_objects", affine="delinearize_index")
_RULES: list[tuple[list[str], Rule]] = [
    (_ELEMENTWISE + _FIRST, lambda before, after: before[:1]),
    (_CONVERSIONS, lambda before, after: after),
    (_names(arith="select"), lambda before, after: before[-1:]),
    (_ALL, lambda before, after: before),
    (_names(arith="mulsi_extended mului_extended", math="sincos"), lambda before, after: before * 2),
    (_names(math="isfinite isinf isnan isnormal"), lambda before, after: [with_element(before[0], BOOLEAN)]),
    (_names(complex="eq neq"), lambda before, after: [BOOLEAN]),
    (
        _names(
            complex="abs angle im re", tensor="extract", vector="extractelement", memref="generic_atomic_rmw"
        ),
        lambda before, after: [_element(before[0])],
    ),
    (_names(vector="extract"), lambda before, after: before if after else []),
    (_names(vector="transfer_read"), lambda before, after: before[1:]),
]
RULES = {name: rule for names, rule in _RULES for name in names}


def phrases(tokens: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The tokens outside brackets one by one, and each bracketed list as a whole."""
    found, first, depth = [], 0, 0
    for index, token in enumerate(tokens):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if depth == 0:
            found.append(tokens[first : index + 1])
            first = index + 1
    return found


def _types(reading: Reading, parts: list[tuple[str, ...]]) -> list[Type]:
    """`a, b` or `(a, b)`."""
    tokens = [token for part in parts for token in part]
    tokens = tokens[1:-1] if len(parts) == 1 and tokens[0] == "(" else tokens
    if set(tokens[1::2]) - {","} or not all(token[0].isalpha() or token[0] == "!" for token in tokens[::2]):
        raise Unsupported
    return reading.types(tokens[::2])


def _shuffled(source: Type, parts: list[tuple[str, ...]]) -> Type:
    """Of a shuffle of vectors with one dimension: as long as its list of positions."""
    lists = [part for part in parts if part[0] == "["]
    if len(source.shape or ()) != 1 or len(lists) != 1:
        raise Unsupported
    return parse_type(f"vector<{lists[0].count(',') + 1}x{_element(source).text}>")


def infer_types(reading: Reading, parts: list[tuple[str, ...]]) -> None:
    """Raises `Unsupported` where the op's text is not what its name leads one to expect."""
    name = reading.name
    if name in _INDEX_VALUED:
        reading.results = [INDEX]
    elif name in _AFTER_ARROW:
        reading.results = _types(reading, parts[parts.index(("->",)) + 1 :][:1]) if ("->",) in parts else []
    elif name in RULES and (":",) in parts:
        tail = parts[len(parts) - parts[::-1].index((":",)) :]
        tail = tail[: next((k for k, part in enumerate(tail) if part[0][0] == "{"), len(tail))]
        cut = next((k for k, part in enumerate(tail) if part[0] in _SEPARATORS), len(tail))
        before, after = _types(reading, tail[:cut]), _types(reading, tail[cut + 1 :])
        if before or after:
            reading.results = RULES[name](before or after, after) or None
        if name in _ELEMENTWISE and before:
            reading.state(range(reading.tokens.count("%")), before[0])
    elif name == "vector.shuffle" and parts[-4:-3] == [(":",)]:
        reading.results = [_shuffled(reading.type(parts[-1][0]), parts)]
    elif name == "memref.copy" and parts[-4:-3] == [(":",)] and reading.tokens.count("%") == 2:
        reading.operands.update(enumerate(_types(reading, [parts[-3], (",",), parts[-1]])))
