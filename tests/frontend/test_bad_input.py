from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eggfuse.frontend import parser
from eggfuse.frontend.errors import MAX_DEPTH
from eggfuse.frontend.source import InputError, decode

HEADER = "func.func @f(%m: memref<4xf32>, %n: index) {\n"


# `!` marks where the error must point.
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("affine.for %i = 0 !4 {}", "expected 'to'"),
        ("affine.for %i = 0 to 4 step !-1 {}", "positive step"),
        ("scf.for %i = %n to %n !{}", "'step'"),
        ("%z = arith.constant 0 : index !scf.parallel (%i) = (%z) to (%n) step (%z) {}", "positive step"),
        ("!scf.parallel (%i, %j) = (%n) to (%n) step (%n) {}", "1 loop variables"),
        ("!%r = affine.for %i = 0 to 4 {}", "no results"),
        ("!affine.for %i = #nowhere(%n) to 4 {}", "undefined alias"),
        ("%v = affine.load %m![0, 1] : memref<4xf32>", "expected 1 subscripts"),
        ("%v = affine.load %m[%n +!] : memref<4xf32>", "found ']'"),
        ("%v = affine.load !%m[0] : memref<5xf32>", "is used as"),
        ("!%v = memref.load %m[0] : memref<4xf32>", "expected a value"),
        ("%v = memref.load %m[!%k] : memref<4xf32>", "undefined value '%k'"),
        ("my.use !%late %late = my.make", "undefined value '%late'"),
        ("affine.for %i = 0 to 4 {} my.use !%i", "undefined value '%i'"),
        ("my.use !%n#1", "undefined value '%n#1'"),
        ("!%n = my.make", "redefinition"),
        ("%v = affine.load %m![0 : memref<4xf32>", "expected a ']'"),
        ("%v = affine.load %m[0] : memref!<4xf32", "no matching '>'"),
        ("my.op (1)!)", "closes nothing"),
        ('my.op !"open', "unterminated string"),
        ("my.op !é", "unexpected character"),
        ("!%a = alloc() : memref<f32>", "unknown operation 'alloc'"),
        ('!"my.op"(%n) : () -> ()', "1 operand types"),
    ],
)
def test_an_error_points_at_its_cause(read, line, message):
    with pytest.raises(InputError) as raised:
        read(HEADER + line.replace("!", "") + "\nreturn\n}\n")
    assert str(raised.value).startswith(f"in.mlir:2:{line.index('!') + 1}: error: ")
    assert message in str(raised.value)


@pytest.mark.parametrize(("text", "place"), [(HEADER + "return\n", "1:44"), (HEADER + "}\n}", "3:1")])
def test_unbalanced_regions(read, text, place):
    with pytest.raises(InputError, match=f"in.mlir:{place}: "):
        read(text)


@pytest.mark.parametrize(
    ("before", "opener", "inside", "closer"),
    [("", "affine.for %i = 0 to 2 {", "", "}"), ("my.op ", "(", "", ")"), ("!t = ", "tuple<", "i1", ">")],
)
def test_nesting_is_limited(read, before, opener, inside, closer):
    read(before + opener * MAX_DEPTH + inside + closer * MAX_DEPTH)
    with pytest.raises(InputError, match="limit of 200"):
        read(before + opener * 100_000 + inside + closer * 100_000)


def test_an_expression_that_is_too_deep_has_no_form(read):
    module = read(HEADER + f"%v = affine.load %m[{' + '.join(['%n'] * 2000)}] : memref<4xf32> }}")
    assert list(module.walk())[1].form is None


def test_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(parser, "MAX_CHARACTERS", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(" " * (2 << 20))


def test_circular_aliases(read):
    with pytest.raises(InputError, match="circular"):
        read("!a = tuple<!a, !a>\n%m = memref.alloc() : !a")


def test_bytecode(read):
    with pytest.raises(InputError, match=r"bytecode.*mlir-opt .*in\.mlir"):
        read(decode(b"ML\xefR\x0d\x00"))


FRAGMENTS = [
    *'{}()[]<>%^#!@":,=-*?\n\\',
    "",
    "//",
    "->",
    " to ",
    "0",
    "%n",
    "loc(",
    "{-#",
    "dense<",
    "\udcff",
]


@settings(max_examples=600)
@given(st.data())
def test_mutated_input_parses_or_is_refused(read, texts, data):
    text = texts[data.draw(st.sampled_from(sorted(texts)))]
    random = data.draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(text))
        text = text[:at] + random.choice(FRAGMENTS) + text[at + random.choice([0, 1, 3, 20]) :]
    with suppress(InputError):
        for op in read(text).walk():
            assert op.start < op.end
            assert all(op in value.users for value in op.operands)
