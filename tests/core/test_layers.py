"""Imports point one way."""

import ast
from graphlib import TopologicalSorter

from support.manual import ROOT

# From the bottom up. A part may import those of lower layers, and none of its own.
LAYERS = """
    lock frontend
    files machines passes fastmath model
    options ruleset analysis
    listing fingerprint lift variants check cost
    report emit execution
    search lowering
    region
    remarks saved
    walk
    steps
    file_walk
    alternatives
    optimizer tuning
    authoring batch compiler
    commands
"""
LAYER = {part: height for height, line in enumerate(LAYERS.splitlines()) for part in line.split()}


def modules():
    for folder, package in (("rewrites", ()), ("frontend", ("frontend",))):
        for path in (ROOT / folder).rglob("*.py"):
            name = ".".join((*package, *path.relative_to(ROOT / folder).with_suffix("").parts))
            if name != "__init__":  # it only lists the public names
                yield name.removesuffix(".__init__"), path


MODULES = dict(modules())


def imports(path):
    """Also those inside functions."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "eggfuse":
            for alias in node.names:
                whole = f"{node.module}.{alias.name}".removeprefix("eggfuse.")
                yield from [name for name in (whole, whole.rpartition(".")[0]) if name in MODULES][:1]


IMPORTS = {name: set(imports(path)) for name, path in MODULES.items()}


def test_each_part_imports_only_from_lower_layers():
    parts = {(name.partition(".")[0], other.partition(".")[0]) for name in IMPORTS for other in IMPORTS[name]}
    assert {(user, used) for user, used in parts if user != used and LAYER[used] >= LAYER[user]} == set()


def test_no_modules_import_each_other_in_a_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)
