import pytest

from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import Source


def spans(module):
    return [module.source.text[op.start : op.end] for op in module.body.ops]


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n\t", " // } é \udcff %x\n"])
def test_each_op_spans_its_own_text(read, separator):
    ops = [
        "%a, %b:2 = my.three <d >= 1> : i32, i32, i32",
        'my.call "f"(%a) {s = "}"} : (i32) -> ()',
        '"my.generic"(%b#1) ({ ^b(%x: i32): my.end }, {}) {a.b} : (i32) -> () loc("f":1:2)',
        "%c = arith.addi\n  %a,\n  %b : i32",
        "affine.for %i = max affine_map<() -> (0)>() to 4 { gpu.barrier } {my.tag}",
        "my.loop %j = %a to %c { my.use %j } attributes {k = [1, 2]}",
        "%d = index.sizeof",
        '"my.after"() : () -> ()',
        "func @old() { return }",
    ]
    for _ in range(2):  # the second time, the lines are remembered
        assert spans(read(separator.join(ops) + separator)) == ops


def test_users_are_complete(read, texts):
    module = read(texts["dialects"])
    _, memref, n = module.body.ops[0].regions[0][0].arguments
    assert [op.name for op in memref.users] == ["memref.load"]
    assert {op.name for op in n.users} == {"cf.cond_br", "gpu.launch", "scf.while"}


def test_a_use_may_precede_its_definition_in_another_block(read, texts):
    ops = {op.name: op for op in read(texts["dialects"]).walk()}
    assert ops["my.use"].operands == [ops["my.pair"].results[1]]
    assert [block.label for block in ops["func.func"].blocks()] == ["", "^early", "^late", "^done"]
    assert (ops["my.pair"].location, ops["scf.while"].attributes) == ("#here", {"kept": ""})


def test_a_header_defines_the_arguments_of_its_region(read):
    outer, herd = read("%n = my.n\nmy.herd (%x) in (%s = %n) args(%n = %n) { my.use %x, %s, %n }").body.ops
    (body,) = herd.blocks()
    assert body.ops[0].operands == body.arguments
    assert set(herd.operands) == set(outer.results)


def test_a_doubtful_name_that_is_defined_later_is_a_use(read):
    holder, later = read("my.hold %m { my.use %m }\n%m = memref.alloc() : memref<f32>").body.ops
    assert later.results[0].users == [holder]


def test_a_name_may_be_reused_after_its_region(read):
    _, second, use = read("affine.for %i = 0 to 2 {}\n%i = my.make\nmy.use %i#0").body.ops
    assert use.operands == second.results


def test_ops_of_a_default_dialect(read):
    module = read('emitc.func @f() {\n  %c = arith.constant 0 : index\n  verbatim "x"\n  return\n}')
    assert [op.name for op in module.walk()][1:] == ["arith.constant", "emitc.verbatim", "emitc.return"]


def test_old_spellings(read):
    text = """func @f(%n: index, %x: f32) {
      %r = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
        scf.reduce(%x) : f32 { ^bb0(%a: f32, %b: f32): scf.reduce.return %a : f32 }
        scf.yield
      }
      return
    }"""
    names = ["func.func", "scf.parallel", "scf.reduce", "scf.reduce.return", "scf.yield", "func.return"]
    assert [op.name for op in read(text).walk()] == names


def test_unnamed_results_exist(read):
    (constant,) = read("arith.constant 1 : i32").body.ops
    assert [value.type.text for value in constant.results] == ["i32"]


def test_pieces_have_their_own_aliases_and_keep_their_offsets():
    piece = "!t = {}\n%m = memref.alloc() : !t\n"
    source = Source("in.mlir", piece.format("memref<f32>") + "// -----\r\n" + piece.format("memref<2xi8>"))
    for modules in ([parse(source, *span) for span in split(source)], [parse(source)]):
        ops = [op for module in modules for op in module.walk()]
        assert [op.results[0].type.text for op in ops] == ["memref<f32>", "memref<2xi8>"]
        assert ops[1].start == source.text.rindex("%m")


@pytest.mark.parametrize(
    "literal", ['"0x' + "AB" * 500_000 + '"', "[" + "[1, 2], " * 100_000 + "[1, 2]]"], ids="sl"
)
def test_a_large_constant(read, literal):
    module = read(f"memref.global @g : memref<4xi8> = dense<{literal}> {{alignment = 8}}")
    start, end = module.body.ops[0].form.initializer
    assert end - start == len(literal) + len("dense<>")
