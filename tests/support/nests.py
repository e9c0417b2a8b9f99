"""Nests that the tests of several rules use."""

from support.programs import kernel


def nest(outer, inner, body="y[i, j] = x[i, j] * 2", **types):
    return kernel(
        f"""
        {outer}:
            {inner}: {body}
    """,
        **types,
    )
