"""Against the frameworks' own results. They start threads, so each has a process of its own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import page

pytestmark = pytest.mark.llvm


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.needs("jax", "iree")
def test_jax_and_the_route_in_the_readme():
    [route] = [block for block in re.findall(r"(?s)```python\n(.*?)```", page("README.md")) if "jax" in block]
    run(route + Path(__file__).with_name("with_jax.py").read_text())


@pytest.mark.needs("torch", "torch_mlir")
def test_pytorch():
    run(Path(__file__).with_name("with_torch.py").read_text())
