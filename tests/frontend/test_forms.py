import math

import pytest

from eggfuse.execution.toolchain import run_tool
from eggfuse.frontend import ir
from eggfuse.frontend.ir import Application, Binary, Dim, Type, Value


def spelled(part, name=lambda value: value.name):
    """A form as plain data."""
    if isinstance(part, Application):
        return [expression(result, [name(value) for value in part.operands]) for result in part.results]
    if isinstance(part, Value):
        return name(part)
    if isinstance(part, Type):
        return part.text
    return tuple(spelled(each, name) for each in part) if isinstance(part, tuple) else part


def expression(tree, operands):
    if isinstance(tree, Binary):
        return f"({expression(tree.left, operands)} {tree.operator} {expression(tree.right, operands)})"
    return operands[tree.position] if isinstance(tree, Dim) else tree


@pytest.fixture(scope="module")
def ops(texts, read):
    found = {}
    for op in read(texts["forms"]).walk():
        found.setdefault(op.name, []).append(op)
    return found


@pytest.mark.parametrize(
    ("name", "nth", "expected"),
    [
        ("affine.for", 0, ((("%i", [0], ["%n"], 2),), (), ())),
        ("affine.for", 1, ((("%j", ["(%i + -1)", "(%n floordiv 2)"], ["%n", 8], 1),),)),
        ("affine.for", 2, ((("%i", [-2], [4], 1),), ("%x",), ("%s",))),
        (
            "affine.parallel",
            0,
            ((("%i", [0], ["%n", 8], 1), ("%j", [1, "%n"], [16], 4)), (), (), ("addf", "minimumf")),
        ),
        ("scf.for", 0, ((("%i", ["%k"], ["%k"], "%k"),), ("%x",), ("%y",), (), True)),
        ("scf.parallel", 0, ((("%i", ["%c0"], ["%n"], "%c1"),), ("%x",), ())),
        ("scf.forall", 0, ((("%i", [0], [4], 1), ("%j", [0], ["%n"], 1)),)),
        ("scf.forall", 1, ((("%i", [1], ["%n"], 2),), ("%t",), ("%o",))),
        ("affine.if", 0, (["(%j + -1)", "((%n + -2) + (%j * -1))", "(%j mod 2)"], (False, False, True))),
        ("affine.apply", 0, ["(%j ceildiv 3)"]),
        ("affine.load", 0, ("%g", ["(%n + (%i * -1))", "((%j * %n) mod 4)"], "f32", None)),
        ("affine.store", 0, ("%a", ["((%j * -1) + 7)"], "f32", "%v")),
        ("affine.vector_store", 0, ("%a", [0], "vector<2xf32>", "%w")),
        ("vector.maskedload", 0, ("%g", ["%i", "%i"], "vector<4xf32>", None, "%mask", "%v")),
        ("vector.maskedstore", 0, ("%g", ["%i", "%i"], "vector<4xf32>", "%m", "%mask", None)),
        (
            "vector.transfer_read",
            0,
            ("%g", ["%i", "%i"], "vector<2x4xf32>", None, None, "%x", (None, 0), (True, False)),
        ),
        (
            "vector.transfer_write",
            0,
            ("%g", ["%i", "%i"], "vector<4xf32>", "%v", "%mask", None, (1,), (False,)),
        ),
        ("arith.constant", 1, (1, "true")),
        ("arith.constant", 2, (-1, "255")),
        ("arith.constant", 3, (-math.inf,)),
        ("arith.constant", 4, (-0.5, "-5.0e-1")),
        ("vector.constant_mask", 0, ((3,),)),
        ("arith.cmpf", 0, ("ult",)),
        ("index.cmp", 0, ("uge",)),
        ("memref.subview", 0, (("%i", 0), (1, 8), (1, 1))),
        ("memref.reinterpret_cast", 0, ((0,), ("%i",), (2,))),
        ("memref.view", 0, (("%i",), (2, "%i"), ())),
        ("memref.expand_shape", 0, (((0, 1),), ("%i", 2))),
        ("memref.transpose", 0, ((1, 0),)),
        ("memref.global", 1, ("scratch pad", "memref<2xi32>", False, None)),
        ("func.call", 0, ("external",)),
        (
            "func.func",
            0,
            ("external", False, ("memref<8xf32>", "(i32) -> i32"), ("f32", "index"), (True, False)),
        ),
        ("linalg.generic", 0, (("%c",), ("%a",))),
    ],
)
def test_form(ops, name, nth, expected):
    assert spelled(ops[name][nth].form)[: len(expected)] == expected


def test_symbols_come_last(ops):
    index = ops["affine.load"][0].form.index
    assert [value.name for value in index.operands[-index.symbols :]] == ["%n", "%n"]


def test_a_transfer_from_a_tensor_is_no_access(ops):
    assert ops["vector.transfer_read"][2].form is None


def test_an_initializer_is_a_span_of_the_source(ops, texts):
    assert texts["forms"][slice(*ops["memref.global"][0].form.initializer)] == "dense<[1, 2]>"


def test_attributes_that_no_form_holds_are_kept(ops):
    assert ops["affine.for"][1].attributes == {"unroll": "2 : i32"}
    assert ops["affine.store"][0].attributes == {"tag": ""}
    assert ops["scf.if"][0].attributes == {"likely": ""}
    assert ops["scf.forall"][0].attributes == {"mapping": "[#gpu.thread<x>, #gpu.thread<y>]"}
    assert ops["arith.cmpf"][0].attributes == {"fastmath": "#arith.fastmath<nnan>"}
    assert ops["vector.transfer_read"][0].attributes == {}


def test_every_value_has_a_type(ops):
    everything = [op for group in ops.values() for op in group]
    values = [v for op in everything for v in op.results + [a for b in op.blocks() for a in b.arguments]]
    assert [value.name for value in values if value.type is None] == []


def test_a_use_states_the_type_of_an_unknown_result(read):
    make, _ = read("%m = my.make 3\n%v = affine.load %m[0] : memref<4xf32>").body.ops
    assert make.results[0].type.text == "memref<4xf32>"


@pytest.mark.parametrize("loop", ["affine.for %i = 0 to 4 step 0", "scf.forall (%i) = (0) to (4) step (0)"])
def test_a_zero_step_that_mlir_accepts_has_no_form(read, loop):
    assert read(loop + " {}").body.ops[0].form is None


def evaluate(tree, operands):
    if not isinstance(tree, Binary):
        return operands[tree.position] if isinstance(tree, Dim) else tree
    a, b = evaluate(tree.left, operands), evaluate(tree.right, operands)
    return {"+": a + b, "*": a * b, "floordiv": a // b, "ceildiv": -(-a // b), "mod": a % b}[tree.operator]


def outline(module):
    """What any spelling of a program must agree on. MLIR simplifies expressions, so they are evaluated."""
    implicit = ("affine.yield", "scf.yield", "scf.forall.in_parallel", "builtin.module")
    ops = [op for op in module.walk() if op.operands or op.name not in implicit]
    values = [v for op in ops for v in op.results + [a for block in op.blocks() for a in block.arguments]]
    number = {value: 3 * k + 5 for k, value in enumerate(values)}

    def plain(part):
        if isinstance(part, Application):
            return [evaluate(result, [number[value] for value in part.operands]) for result in part.results]
        if isinstance(part, ir.ConstantForm | ir.GlobalForm):
            return part[0]
        if isinstance(part, ir.LoopForm):
            part = part._replace(numbered=False)
        if isinstance(part, tuple):
            return [plain(each) for each in part]
        return number[part] if isinstance(part, Value) else part

    return [
        (
            op.name,
            {number[value] for value in op.operands},
            len(op.regions),
            plain(op.form),
            op.form and (sorted(op.attributes), [value.type for value in op.results]),
        )
        for op in ops
    ]


@pytest.mark.llvm
@pytest.mark.parametrize("name", ["forms", "dialects"])
@pytest.mark.parametrize("flag", ["--mlir-print-op-generic", "--mlir-print-debuginfo"])
def test_every_print_of_a_program_reads_alike(texts, read, name, flag):
    printed = run_tool("mlir-opt", ["--allow-unregistered-dialect", flag], texts[name])
    assert outline(read(printed)) == outline(read(texts[name]))
