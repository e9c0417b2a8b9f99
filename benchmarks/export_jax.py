"""Writes NAME.stablehlo for each entry of a programs.py under stablehlo/, beside that file."""

import runpy
import sys
from pathlib import Path

import jax

for path in map(Path, sys.argv[1:]):
    for name, (function, shapes) in runpy.run_path(str(path))["PROGRAMS"].items():
        typed = [(shape[1:], "int32") if shape[:1] == ("i32",) else (shape, "float32") for shape in shapes]
        text = jax.jit(function).lower(*(jax.ShapeDtypeStruct(*each) for each in typed)).as_text()
        path.with_name(f"{name}.stablehlo").write_text(text)
