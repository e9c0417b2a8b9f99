"""Reading the documentation, so that tests can hold it to what it says."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / name).read_text("utf-8")


def section(text, heading):
    return re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", text)[1]


def first_column(text):
    """The words in backquotes in the first column of its tables."""
    cells = re.findall(r"(?m)^\| (.*?) \|", text)
    return [word for cell in cells for word in re.findall(r"`(.*?)`", cell)]


def commands(console):
    """Each command of a console block, and a pattern for its output, in which `...` is any text."""
    for command, output in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", console):
        yield command, re.compile(".*".join(map(re.escape, re.split(r"\.\.\.\n?", output))), re.DOTALL)
