from pathlib import Path

import pytest

from eggfuse.frontend.parser import parse
from eggfuse.frontend.source import Source


@pytest.fixture(scope="session")
def texts():
    return {path.stem: path.read_text() for path in sorted((Path(__file__).parent / "inputs").iterdir())}


@pytest.fixture(scope="session")
def read():
    return lambda text: parse(Source("in.mlir", text))
