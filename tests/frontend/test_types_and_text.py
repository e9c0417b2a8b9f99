import pytest

from eggfuse.frontend.text import attribute_dictionary, expand_aliases, rename
from eggfuse.frontend.types import memref_of, parse_type


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("memref < 4 x ? x f32 , 0 >", "memref<4x?xf32>"),
        ("memref<4xf32, affine_map<(i) -> (i)>, 3 : i64>", "memref<4xf32, 3>"),
        ("memref<4xf32,strided<[ 2 ],offset:0>>", "memref<4xf32, strided<[2]>>"),
        ("memref<0xcomplex< f32 >, // why\n #gpu.address_space<private>>", None),
        ("!my.type<a,b>", "!my.type<a,b>"),
    ],
)
def test_text_is_canonical(text, canonical):
    assert parse_type(text).text == (canonical or "memref<0xcomplex<f32>, #gpu.address_space<private>>")


@pytest.mark.parametrize(
    ("text", "strides", "offset"),
    [
        ("memref<2x?x4xf32>", (None, 4, 1), 0),
        ("memref<f32>", (), 0),
        ("memref<2x4xf32, strided<[?, -1], offset: 3>>", (None, -1), 3),
        ("memref<2x4xf32, affine_map<(i, j)[s, t] -> (i * t + s + 2 * j)>>", (None, 2), None),
        ("memref<8xf32, affine_map<(i) -> (i floordiv 2)>>", None, None),
        ("memref<2x4xf32, affine_map<(i, j) -> (j, i)>>", None, None),
        ("memref<*xf32>", None, None),
    ],
)
def test_strides(text, strides, offset):
    assert (parse_type(text).strides, parse_type(text).offset) == (strides, offset)


def test_kinds():
    types = [parse_type(text) for text in ("ui8", "bf16", "f8E4M3FN", "index", "none")]
    expected = [("integer", 8), ("float", 16), ("float", 8), ("index", 64), ("other", None)]
    assert [(type.kind, type.bits) for type in types] == expected
    assert parse_type("vector<2x[4]xf32>").shape is None
    assert memref_of((None, 2), parse_type("f32"), "1") == parse_type("memref<?x2xf32, 1>")


@pytest.mark.parametrize(
    ("text", "mapping", "expected"),
    [
        ('%a = f %ab, %b {s = "%a"} // %a', {"%a": "%b", "%b": "%a"}, '%b = f %ab, %a {s = "%a"} // %a'),
        ("%r:2 = f %r#0, %r#1, %r", {"%r": "%s", "%r#1": "%x"}, "%s:2 = f %s#0, %x, %s"),
        ("%r:2 = f %r, %r#1", {"%r#0": "%x"}, "%r:2 = f %x, %r#1"),
        ("f %x#0, %x : i32", {"%x": "%r#1"}, "f %r#1, %r#1 : i32"),
        ("f %m[%0-1]", {"%0": "%i"}, "f %m[%i -1]"),
    ],
)
def test_rename(text, mapping, expected):
    assert rename(text, mapping) == expected


def test_expand_aliases(read):
    module = read('#a = loc("#b":1:2)\n#b = loc(callsite(#a at #a1))\n#a1 = loc(unknown)')
    assert expand_aliases(module, "fused[#b]") == 'fused[callsite("#b":1:2 at unknown)]'


def test_attributes_round_trip(read):
    attributes = read('my.op {a=1:i32,  b = unit, "c d" = [ 1,2 ]}').body.ops[0].attributes
    assert attribute_dictionary(attributes) == '{a = 1 : i32, b, "c d" = [1, 2]}'
    assert attribute_dictionary({}) == ""
