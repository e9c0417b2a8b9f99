"""Prints a large program of a given shape and size."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from random import Random

OPERATIONS = ("addf", "mulf", "subf", "minimumf")


class Function:
    """A function of two square matrices, built one loop nest at a time."""

    def __init__(self, seed: int, extent: int = 64) -> None:
        self.random = Random(seed)
        self.extent = extent
        self.matrix, self.vector = f"memref<{extent}x{extent}xf32>", f"memref<{extent}xf32>"
        self.types = {"%x": self.matrix, "%w": self.matrix}
        self.lines: list[str] = []
        self.nests = 0

    def allocate(self, kind: str) -> str:
        name = f"%t{len(self.types)}"
        self.types[name] = kind
        self.lines.append(f"  {name} = memref.alloc() : {kind}")
        return name

    def nest(
        self,
        loops: str,
        loads: Sequence[tuple[str, str]],
        operation: str,
        out: str,
        at: str,
        add: bool = False,
    ) -> str:
        """Stores, or adds, the result of `operation` on two loads; zero if there are none."""

        def element(buffer: str, index: str) -> str:
            return f"{buffer}[{', '.join(f'%{name}' for name in index)}] : {self.types[buffer]}"

        body = [f"%a{k} = affine.load {element(*load)}" for k, load in enumerate(loads)]
        body.append(f"%r = arith.{operation} %a0, %a1 : f32" if loads else "%r = arith.constant 0.0 : f32")
        if add:
            body += [f"%o = affine.load {element(out, at)}", "%s = arith.addf %o, %r : f32"]
        body.append(f"affine.store {'%s' if add else '%r'}, {element(out, at)}")
        header = " ".join(f"affine.for %{name} = 0 to {self.extent} {{" for name in loops)
        self.lines += [f"  {header}", *(f"    {line}" for line in body), "  " + "}" * len(loops)]
        self.nests += 1
        return out

    def pointwise(self, a: str, b: str, out: str | None = None) -> str:
        loads = [(a, "ij"), (b, "ij" if self.types[b] == self.matrix else "i")]
        return self.nest("ij", loads, self.random.choice(OPERATIONS), out or self.allocate(self.matrix), "ij")

    def row_sum(self, a: str) -> str:
        out = self.nest("i", [], "", self.allocate(self.vector), "i")
        return self.nest("ij", [(a, "ij")] * 2, "mulf", out, "i", add=True)

    def matmul(self, a: str, b: str) -> str:
        out = self.nest("ij", [], "", self.allocate(self.matrix), "ij")
        return self.nest("ijk", [(a, "ik"), (b, "kj")], "mulf", out, "ij", add=True)

    def returning(self, result: str, name: str = "main") -> str:
        header = f"func.func @{name}(%x: {self.matrix}, %w: {self.matrix}) -> {self.matrix} {{"
        dead = (buffer for buffer in self.types if buffer not in ("%x", "%w", result))
        frees = (f"  memref.dealloc {buffer} : {self.types[buffer]}" for buffer in dead)
        return "\n".join([header, *self.lines, *frees, f"  return {result} : {self.matrix}", "}\n"])


def chain(nests: int, seed: int = 0) -> str:
    """Pointwise nests, each reading the one before."""
    f, x = Function(seed), "%x"
    while f.nests < nests:
        x = f.pointwise(x, "%w")
    return f.returning(x)


def model(nests: int, seed: int = 0) -> str:
    """Layers of normalisation and attention."""
    f, x = Function(seed), "%x"
    while f.nests < nests:
        h = f.pointwise(f.pointwise(x, f.row_sum(x)), "%w")
        q, k, v = (f.pointwise(f.matmul(h, "%w"), "%w") for _ in range(3))
        s = f.pointwise(f.matmul(q, k), "%w")
        x = f.pointwise(f.matmul(f.pointwise(s, f.row_sum(s)), v), x)
    return f.returning(x)


def dag(nests: int, seed: int = 0) -> str:
    """Pointwise nests, reductions and products, each reading two recent results."""
    f, results = Function(seed), ["%x"]
    while f.nests < nests:
        x, other, roll = results[-1], f.random.choice(results[-6:]), f.random.random()
        x = f.matmul(other, x) if roll < 0.1 else f.pointwise(other, f.row_sum(x) if roll < 0.3 else x)
        results.append(x)
    return f.returning(results[-1])


def small(number: int, seed: int = 0, name: str = "main") -> str:
    """Two to five loops over vectors. No two numbers give the same extents."""
    f = Function(seed + number, extent=64 + number)
    f.matrix = f.types["%x"] = f.types["%w"] = f.vector
    results = ["%w", "%x"]
    for _ in range(2 + number % 4):
        loads = [(results[-1], "i"), (f.random.choice(results), "i")]
        results.append(f.nest("i", loads, f.random.choice(OPERATIONS), f.allocate(f.vector), "i"))
    return f.returning(results[-1], name)


def functions(count: int, seed: int = 0) -> str:
    """Many small functions."""
    return "".join(small(number, seed, f"f{number}") for number in range(count))


def one_buffer(nests: int, seed: int = 0) -> str:
    """Every nest updates the same matrix."""
    f = Function(seed)
    out = f.pointwise("%x", "%w")
    while f.nests < nests:
        f.pointwise(out, "%w", out)
    return f.returning(out)


def statements(count: int, seed: int = 0) -> str:
    """One loop with many stores, each to a column of its own."""
    random, kind = Random(seed), f"memref<256x{count + 1}xf32>"
    body = "".join(
        f"    %a{k} = affine.load %x[%i, {random.randint(0, k)}] : {kind}\n"
        f"    %r{k} = arith.{random.choice(OPERATIONS)} %a{k}, %c : f32\n"
        f"    affine.store %r{k}, %x[%i, {k + 1}] : {kind}\n"
        for k in range(count)
    )
    return (
        f"func.func @main(%x: {kind}, %c: f32) {{\n  affine.for %i = 0 to 256 {{\n{body}  }}\n  return\n}}\n"
    )


def constant(kilobytes: int, seed: int = 0) -> str:
    """Two nests that read a dense constant with this much text."""
    f = Function(seed, extent=round((kilobytes * 1000 / 8) ** 0.5))
    weights = bytearray(f.random.randbytes(4 * f.extent**2))
    weights[3::4] = b"\x3f" * f.extent**2  # from 0.5 up to 2
    f.lines.append(f"  %g = memref.get_global @weights : {f.matrix}")
    f.types["%g"] = f.matrix
    result = f.pointwise(f.pointwise("%x", "%g"), "%w")
    del f.types["%g"]
    dense = f'dense<"0x{weights.hex().upper()}">'
    return f'memref.global "private" constant @weights : {f.matrix} = {dense}\n{f.returning(result)}'


SHAPES: dict[str, Callable[..., str]] = {
    shape.__name__.replace("_", "-"): shape
    for shape in (chain, model, dag, functions, one_buffer, statements, constant)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("size", type=int, help="nests, functions, statements or kilobytes")
    parser.add_argument("seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    print(SHAPES[arguments.shape](arguments.size, arguments.seed), end="")
