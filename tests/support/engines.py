"""Running a program on the engines of `eggfuse verify`."""

from eggfuse.execution.difference import first_difference
from eggfuse.execution.embedded.engine import BUDGET, EmbeddedEngine
from eggfuse.execution.inputs import Call, Sizes, directives
from eggfuse.execution.native import NativeEngine
from eggfuse.execution.program import programs
from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source


def outcomes(text, library=None, signed=False):
    """Of each public function at each `// run:` line; compiled into `library` if there is one."""
    source = Source("test.mlir", text)
    [program] = programs(parse(source))
    engine = NativeEngine(program, text, library) if library else EmbeddedEngine(program)
    for symbol in program.entries():
        for sizes in directives(source, "run") or [Sizes((5, 7), (3,))]:
            call = Call(Call.of(program.functions[symbol].parameters, sizes).arguments, signed=signed)
            yield symbol, engine.run(symbol, call, program.variables(symbol), BUDGET)


def assert_engines_agree(text, library, signed=False):
    pairs = zip(outcomes(text, None, signed), outcomes(text, library, signed), strict=True)
    for (symbol, embedded), (_, native) in pairs:
        assert any(defined.any() for _, defined in embedded.observed.values()) or "// run:" in text, symbol
        assert not first_difference(embedded, native), symbol
