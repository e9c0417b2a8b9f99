"""Generated programs as a Hypothesis strategy. It shrinks to fewer steps, plainer steps and smaller sizes."""

from hypothesis import strategies as st

from eggfuse.execution.generate.programs import ODDITIES, STEPS, Recipe

seeds = st.integers(0, 1 << 16)
steps = st.lists(st.tuples(st.sampled_from(list(STEPS)), seeds), min_size=1, max_size=4)
recipes = st.builds(Recipe, steps, seeds, st.integers(1, 6), st.sampled_from([0, *ODDITIES]), st.just(False))
