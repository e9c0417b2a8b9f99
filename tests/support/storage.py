"""Programs for the tests of storage rules."""

from support.programs import kernel

CONCATENATED = kernel("""
    affine.for i in 0..64, j in 0..40: t[i, j] = a[i, j]
    affine.for i in 0..64, j in 0..24: t[i, j + 40] = b[i, j] * 2
    affine.for i in 0..64, j in 0..64: y[i, j] += t[i, j] * x[i, j]
""")


def roll(shift, back=None):
    """The columns of `x` rotated to the left, unless `back` is not the `64 - shift` that makes it so."""
    rest = 64 - shift
    return kernel(f"""
        affine.for i in 0..64, j in 0..{rest}: t[i, j] = x[i, j + {shift}]
        affine.for i in 0..64, j in {rest}..64: t[i, j] = x[i, j - {back or rest}]
        affine.for i in 0..64, j in 0..64: y[i, j] = t[i, j] - x[i, j]
    """)


def flattened(row, further=0):
    below = 2 * row + further
    return kernel(f"""
        affine.for k in 0..{80 * row}: t[k] = exp(x[k])
        affine.for i in 0..77, j in 0..{row}: y[i, j] = t[{row} * i + j] + t[{row} * i + j + {below}]
    """)


def stencil(kind, reach=2, runs=("70,70", "33,33", "3,3", "0,0")):
    return kernel(
        f"""
        {kind} i in 0..n, j in 0..n: t[i, j] = exp(x[i, j])
        {kind} i in 0..n - {reach}, j in 0..n: y[i, j] = t[i, j] + t[i + {reach}, j]
    """,
        runs=runs,
    )
