"""Small MLIR functions, written with one line for each loop nest.

    affine.for i in 0..8, j in 1..n step 2: t[i, j] = x[i, j - 1] * 2; y[j] += 1
    scf.parallel i in 0..8 {tag = 1}:
        scf.for j in 0..i: y[i] += sqrt(t[i, j])
    func.call @show(%y) : (type(y)) -> ()

Ranges leave out their end, and `n` and `m` are index arguments. Arrays hold `f32` and are as large as their
subscripts need. `t`, `u` and `w`, also with a number, are temporaries, and the others are arguments. Any
other line is MLIR, in which `type(y)` stands for the type of `y`.
"""

import ast
import itertools
import re
import textwrap

from eggfuse import optimize
from eggfuse.execution.compare import verify

SERIAL_KINDS = ("affine.for", "scf.for")
PARALLEL_KINDS = ("affine.parallel", "scf.parallel", "scf.forall")
KINDS = SERIAL_KINDS + PARALLEL_KINDS
TEMPORARIES, SYMBOLS = ("t", "u", "w"), ("n", "m")
RUNS = ("9,9", "7,4", "4,7", "1,1", "0,0")  # values of the symbols
UNKNOWN = 1 << 30  # what a symbol counts as while extents are worked out

_LOOP = re.compile(rf"({'|'.join(KINDS)}) (\w+ in [^{{:]+?)(?: (\{{.*\}}))?:(.*)")
_RANGE = re.compile(r"(\w+) in (.+)\.\.(.+?)(?: step (\d+))?")
_ASSIGNMENT = re.compile(r"\w+\[.*\] [-+*]?= .*")
_OPERATORS = {ast.Add: "addf", ast.Sub: "subf", ast.Mult: "mulf", ast.Div: "divf"}


class _Body:
    def __init__(self):
        self.lines, self.constants, self.extents = [], {}, {}
        self._numbers = itertools.count()
        self._ends = {name: [UNKNOWN] for name in SYMBOLS}  # the extreme values of each index in scope
        self._kinds = []

    def block(self, lines):
        """Lines that are indented further than a loop are its body."""
        while lines:
            line, *lines = lines
            if loop := _LOOP.fullmatch(line.strip()):
                inner = list(itertools.takewhile(lambda other, at=line: _indent(other) > _indent(at), lines))
                lines = lines[len(inner) :]
                ranges = [_RANGE.fullmatch(text).groups("1") for text in loop[2].split(", ")]
                self._loop(loop[1], ranges, loop[3], inner or loop[4].split(";"))
            elif _ASSIGNMENT.fullmatch(line.strip()):
                self._assign(ast.parse(line.strip()).body[0])
            elif line.strip():
                self._emit(line.strip())

    def _emit(self, line):
        self.lines.append("  " * len(self._kinds) + line)

    def _define(self, op):
        name = f"%v{next(self._numbers)}"
        self._emit(f"{name} = {op}")
        return name

    def _values(self, expression):
        corners = itertools.product(*self._ends.values())
        return [eval(expression, {}, dict(zip(self._ends, corner, strict=True))) for corner in corners]

    def _index(self, expression):
        if expression.isdigit():
            return self.constants.setdefault(f"{expression} : index", f"%c{expression}")
        if expression.isidentifier():
            return f"%{expression}"
        return self._define(f"affine.apply {_affine_map(expression)}")

    def _loop(self, kind, ranges, attributes, body):
        own = ranges[:1] if kind in SERIAL_KINDS else ranges
        names, lower, upper, steps = zip(*own, strict=True)
        indices = ", ".join(f"%{name}" for name in names)
        if kind == "affine.for":
            bounds = [e if e.isdigit() else _affine_map(e) for e in (*lower, *upper)]
            header = f"{indices} = {bounds[0]} to {bounds[1]}" + f" step {steps[0]}" * (steps[0] != "1")
        else:
            spell = _affine_subscript if kind == "affine.parallel" else self._index
            lists = [", ".join(map(spell, side)) for side in (lower, upper, steps)]
            header = "{} = {} to {} step {}" if kind == "scf.for" else "({}) = ({}) to ({}) step ({})"
            header = header.format(indices, *lists)
        self._emit(f"{kind} {header} {{")
        outer = self._ends
        self._ends = outer | {
            name: [min(self._values(low)), max(self._values(high)) - 1] for name, low, high, _ in own
        }
        self._kinds.append(kind)
        if len(own) < len(ranges):
            self._loop(kind, ranges[1:], None, body)
        else:
            self.block(body)
        self._kinds.pop()
        self._ends = outer
        self._emit(f"}} {attributes}" if attributes else "}")

    def _element(self, node):
        """The dialect that accesses it, and its spelling there."""
        name = node.value.id
        subscripts = list(map(ast.unparse, getattr(node.slice, "elts", [node.slice])))
        needed = [max(self._values(subscript)) + 1 for subscript in subscripts]
        self.extents[name] = list(map(max, needed, self.extents.get(name, needed)))
        affine = all(kind.startswith("affine.") for kind in self._kinds)
        spelled = ", ".join(map(_affine_subscript if affine else self._index, subscripts))
        return "affine" if affine else "memref", f"%{name}[{spelled}] : type({name})"

    def _compute(self, node):
        match node:
            case ast.Constant(value):
                return self.constants.setdefault(f"{float(value)} : f32", f"%f{value}")
            case ast.Name(name):
                return f"%{name}"
            case ast.BinOp(left, op, right):
                operands = f"{self._compute(left)}, {self._compute(right)}"
                return self._define(f"arith.{_OPERATORS[type(op)]} {operands} : f32")
            case ast.Call(ast.Name(function), [argument]):
                return self._define(f"math.{function} {self._compute(argument)} : f32")
        return self._define("{}.load {}".format(*self._element(node)))

    def _assign(self, node):
        updates = isinstance(node, ast.AugAssign)
        target = node.target if updates else node.targets[0]
        value = self._compute(ast.BinOp(target, node.op, node.value) if updates else node.value)
        dialect, element = self._element(target)
        self._emit(f"{dialect}.store {value}, {element}")


def _indent(line):
    return len(line) - len(line.lstrip())


def _affine(expression):
    return expression.replace("//", "floordiv").replace("%", "mod")


def _affine_subscript(expression):
    return re.sub(
        r"\b[a-z]\b", lambda n: f"symbol(%{n[0]})" if n[0] in SYMBOLS else f"%{n[0]}", _affine(expression)
    )


def _affine_map(expression):
    names = sorted(set(re.findall(r"\b[a-z]\b", expression)))
    dimensions, symbols = ([name for name in names if (name in SYMBOLS) == side] for side in (False, True))
    operands = "({})[{}]".format(*(", ".join(f"%{name}" for name in side) for side in (dimensions, symbols)))
    return f"affine_map<{operands.replace('%', '')} -> ({_affine(expression)})>{operands}".replace("[]", "")


def kernel(nests, *, noalias=True, outside="", runs=RUNS, **types):
    """The function `@kernel`. `types` overrides what is between the brackets of `memref<>`, or adds arrays.

    An array that a line of MLIR defines is no argument. `outside` is put before the function.
    """
    body = _Body()
    body.block(textwrap.dedent(nests).strip("\n").splitlines())
    text = "\n".join(body.lines)
    inferred = {
        name: "".join(f"{size if size < UNKNOWN // 100 else '?'}x" for size in sizes) + "f32"
        for name, sizes in body.extents.items()
    }
    types = {name: f"memref<{inside}>" for name, inside in (inferred | types).items()}
    arrays = [name for name in sorted(types) if not re.search(rf"%{name}\b[%\w, ]* = ", text)]
    temporaries = [name for name in arrays if name[0] in TEMPORARIES and not name[1:].isalpha()]
    symbols = [name for name in SYMBOLS if re.search(rf"%{name}\b", text)]
    parameters = [f"%{a}: type({a})" + " {llvm.noalias}" * noalias for a in arrays if a not in temporaries]
    lines = [
        *(f"{name} = arith.constant {value}" for value, name in body.constants.items()),
        *(f"%{t} = memref.alloc({', '.join(['%n'] * types[t].count('?'))}) : type({t})" for t in temporaries),
        *body.lines,
        *(f"memref.dealloc %{t} : type({t})" for t in temporaries),
        "return",
    ]
    largest = max(int(value) for run in runs for value in run.split(","))
    function = [
        *(f"// run: dims={2 * largest + 2} ints={run}" for run in runs if symbols),
        *textwrap.dedent(outside).strip().splitlines(),
        f"func.func @kernel({', '.join(parameters + [f'%{name}: index' for name in symbols])}) {{",
        *(f"  {line}" for line in lines),
        "}\n",
    ]
    return re.sub(r"\btype\((\w+)\)", lambda name: types[name[1]], "\n".join(function))


def assert_same(program, output, **settings):
    verdict = verify(program, output, **settings)
    assert verdict.status == "same", f"{verdict}\n{program}\n{output}"


def optimized(program, **settings):
    """The result of optimizing, which has to draw no warning and to compute what `program` does."""
    result = optimize(program, **settings)
    assert not result.report.warnings, program
    assert_same(program, result.text, assume_noalias=settings.get("assume_noalias", False))
    return result


def without_comments(text):
    return re.sub(r"//.*", "", text)


def assert_expected(program, output):
    """For each line of `program` such as `// expect: loops <= 1` or `// expect: text >= 2 my.tag`."""
    output = without_comments(output)
    for expectation in re.findall(r"(?m)^// expect: (.*)", program):
        what, comparison, bound, *words = expectation.split(" ", 3)
        counts = {"loops": len(loops(output)), "allocs": output.count("memref.alloc(")}
        patterns = {"text": re.escape, "regex": str}
        count = len(re.findall(patterns[what](*words), output)) if what in patterns else counts[what]
        assert {"<=": count <= int(bound), ">=": count >= int(bound)}[comparison], f"{expectation}\n{output}"


def loops(text):
    """The kind of each loop op, in the order of the text."""
    return re.findall(rf"\b({'|'.join(KINDS)})(?![\w.])", without_comments(text))


def nests(text):
    """The loops directly in a function's body, as `kernel` and the optimizer indent it."""
    return loops("\n".join(re.findall(r"(?m)^  \S.*", text)))


def allocations(text):
    """Such as `["alloc 8x4xf32", "alloca f32"]`."""
    return [" ".join(found) for found in re.findall(r"memref\.(alloca?)\(.*: memref<(.*)>", text)]


def enclosing(text, word):
    """For each line with `word` in it, the kinds of the loops around it, going by indentation."""
    found, around = [], []
    for line in filter(str.strip, text.splitlines()):
        around = [(indent, kind) for indent, kind in around if indent < _indent(line)]
        found += [[kind for _, kind in around]] * (word in line)
        around += [(_indent(line), kind) for kind in loops(line)]
    return found


def sides(text):
    """The code that runs if the only runtime check passes, and the code that runs if it fails."""
    [(_, fast, slow)] = re.findall(
        r"(?ms)^( +)[^\n]*scf\.if %(?:safe|apart|equal).*?\n(.*?)^\1\} else \{\n(.*?)^\1\}", text
    )
    return fast, slow
