"""Compiles JAX programs from their StableHLO, and compares the results with JAX's own."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import eggfuse

x = np.random.default_rng(0).random((6, 8), np.float32)
rows = np.array([1, 3, 3, 0], np.int32)


def compared(f, *arguments, text=None):
    compiled = eggfuse.compile(text or jax.jit(f).lower(*arguments).as_text())
    found = compiled(*map(jnp.asarray, arguments))
    for ours, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(jax.jit(f)(*arguments)), strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours.astype("f8"), np.asarray(theirs).astype("f8"), rtol=1e-5, atol=1e-6)
    return compiled


def steps(x):
    return jax.lax.fori_loop(0, 3, lambda _, v: jnp.tanh(jnp.roll(v, 1, 0) @ x.T @ x / 8), x)


def indexing(x, rows):
    return x.cumsum(1), jnp.sort(x), x[rows], x.at[rows].add(1.0), x


def types(small, half):
    return small + 1, small > 210, half + half


def weighted(x, weights):
    return jax.nn.softmax(x, 0) * weights[:, None]


compared(steps, x)
with pytest.raises(ValueError, match="out of bounds"):
    compared(indexing, x, rows)(x, rows + 100)
compared(types, np.array([200, 255], np.uint8), jnp.asarray(x, jnp.bfloat16))
(n,) = jax.export.symbolic_shape("n")
shapes = jax.ShapeDtypeStruct((n, 8), x.dtype), jax.ShapeDtypeStruct((n,), x.dtype)
exported = jax.export.export(jax.jit(weighted))(*shapes).mlir_module()
with pytest.raises(ValueError, match="do not fit together"):
    compared(weighted, x, x[0, :6], text=exported)(x, x[0, :4])
