"""Nothing checks vector code but running it, so many small nests are marked at random and run."""

from random import Random

from support.pipelines import EXAMPLES
from support.programs import kernel, optimized
from support.vectors import in_place, settings, sunk

# For each array, one family of subscripts, in which `c` is a small constant.
FAMILIES = ["i + {c}, j", "j, i", "j + {c}, i + {c}", "i, {c}", "j, i, {c}", "3 * i + {c}", "2 * i + {c} % 2"]
FAMILIES += ["20 - i, {c}", "i", "{c}", "j", "5 * i + {c}", "i // 2, j", "i + j"]
SHAPES = {1: "128xf32", 2: "24x24xf32", 3: "24x24x3xf32", "i, {c}": "24x3xf32"}


def program_and_form(random):
    families = {name: random.choice(FAMILIES) for name in ("x", "y", "z")}

    def element(names):
        name = random.choice(names)
        family = families[name].format(c=random.randrange(3))
        return f"{name}[{family}]"

    def statement():
        return f"{element('yyz')} {random.choice(['=', '=', '+='])} {element('xxy')} * {element('xxz')}"

    outer, inner = random.choice(["0..16", "1..12", "0..n"]), random.choice(["0..2", "0..m", "0..i", "i..14"])
    steps = "; ".join(statement() for _ in range(random.randint(1, 4)))
    types = {name: SHAPES.get(f) or SHAPES[f.count(",") + 1] for name, f in families.items()}
    kind = random.choice(["affine.for", "scf.for"])
    program = kernel(f"{kind} i in {outer}, j in {inner}: {steps}", runs=("11,3", "4,0"), **types)
    if random.random() < 0.5:  # then the totals may be reordered
        program = program.replace("arith.addf", "arith.maximumf")
    width = random.choice([3, 4, 8])
    lanes = [
        settings(sunk(width)),
        settings(in_place(width)),
        settings(sunk(width, "j"), where="(= (height x) 0)"),
    ]
    return program, random.choice(lanes)


def columns(random):
    """Steps on a few neighbouring columns, in any order, with the rows in lanes."""
    steps = (
        f"{random.choice('yyz')}[i, {c}] {random.choice(['=', '+='])} {random.choice('xxy')}[i, {c + shift}]"
        for shift in random.sample(range(4), 2)
        for c in random.sample(range(5), random.choice([4, 5]))
    )
    types = dict.fromkeys("xyz", "8x9xf32")
    return kernel(f"affine.for i in 0..8: {'; '.join(steps)}", **types)


def test_blocks_of_columns_compute_what_they_did():
    texts = [optimized(columns(Random(seed)), **settings(sunk())).text for seed in range(EXAMPLES // 4)]
    assert any("vector.shuffle" in text for text in texts)


def test_marked_nests_compute_what_they_did():
    cases = [program_and_form(Random(seed)) for seed in range(EXAMPLES)]
    vectorized = sum("vector<" in optimized(program, **lanes).text for program, lanes in cases)
    assert vectorized > EXAMPLES // 4
