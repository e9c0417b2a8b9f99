"""Random rules of the `Built` stage. Most of their forms are illegal on most nests."""

from support.rules import rule_file

MARKS = ["same", "same", "serial", "serial", "parallel", "unrolled", "vector"]


def _body(random, loops):
    body = random.choice(loops)
    for _ in range(random.choice([0, 0, 0, 1, 1, 2])):
        body = random.choice(
            [
                f"(Shift {body} {random.randint(-2, 3)})",
                f"(Scale {body} {random.choice([-1, 2])})",
                f"(Skew {body} {random.choice(loops)} {random.randint(1, 2)})",
                f"(Coalesce {random.choice(loops)} {body} {random.choice([4, 8, 16])})",
            ]
        )
    return body


def _filter(random, loops):
    x = random.choice(loops)
    bound = random.choice([f"(At {random.randint(0, 5)})", f"(Plus (End {x}) -2)", '(Value "%m")'])
    return random.choice(
        [f"(Below {x} {bound})", f"(Below {x} {bound})", '(WithOp "arith.addf")', "(Reducing)"]
    )


def _form(random, loops, depth):
    if not depth:
        return "(Keep x)"
    body, n, inner = _body(random, loops), random.randint(2, 4), _form(random, loops, depth - 1)
    mark, lanes = random.choice(MARKS[:5]), random.choice(MARKS[2:])
    return random.choice(
        [
            f'(For "{mark}" {body} {inner})',
            f'(For "{mark}" (Div {body} {n}) {inner})',
            f'(Separate (For "{mark}" (Strip {body} {n}) (Sink "{lanes}" (Point {body} {n}) {inner})))',
            f'(For "{mark}" (Div {body} {n}) (For "{lanes}" (Mod {body} {n}) {inner}))',
            f"(Apart {_filter(random, loops)} {inner} {_form(random, loops, random.randrange(depth))})",
            f"(Separate {inner})",
        ]
    )


def random_rules(random, count=3):
    """Each is preferred, so that it is taken wherever the checker lets it."""
    rules = []
    for k in range(count):
        premise, loops = random.choice(
            [("(outermost x)", "x"), ("(nested x)", "x"), ("(encloses x y)", "xy")]
        )
        form = _form(random, loops, random.randint(1, 3))
        rules.append(f'(rule ((= n (Built k x)) {premise}) ((prefer n {form})) :name "random-{k}")')
    return rule_file("\n".join(rules))
