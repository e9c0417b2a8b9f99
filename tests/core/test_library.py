"""eggfuse inside somebody else's process. Each scenario has a fresh interpreter, since it may hang."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import eggfuse
from support.programs import kernel

PROGRAM = kernel("""
    affine.for i in 0..n: t[i] = x[i] * 2
    affine.for i in 1..n: y[i] = t[i] + t[i - 1]
    affine.for i in 0..n: z[i] = y[n - 1 - i]
""")
PRELUDE = """
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor
import eggfuse

text = sys.stdin.read()

def everything(disabled=()):
    result = eggfuse.optimize(text, disabled_rules=disabled)
    assert eggfuse.explore(text, top=2, disabled_rules=disabled).schedules[0].text == result.text
    assert eggfuse.verify(text, result.text).status == "same"
    return result.text + str(eggfuse.explain(text, disabled_rules=disabled))

def in_a_fork():
    if (child := os.fork()) == 0:
        everything(["tile"])  # other rules, so that egglog has to run
        sys.stdout.write(everything())
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
"""
SCENARIOS = {
    "threads": """
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(everything, [[], ["tile"], [], ["peel"], []]))
        text = text.replace("mulf", "divf").replace("f32", "f64")
        everything(["tile"])
        assert found[0] == found[2] == found[4]
        sys.stdout.write(found[0])
    """,
    "fork after a call": """
        everything()
        in_a_fork()
    """,
    "fork during a call": """
        started, done = threading.Event(), threading.Event()
        def keep_busy():
            started.set()
            while not done.is_set():
                eggfuse.optimize(text)
        thread = threading.Thread(target=keep_busy)
        thread.start()
        started.wait()
        in_a_fork()
        done.set()
    """,
    "islpy": """
        import islpy
        context = islpy.DEFAULT_CONTEXT
        context.set_max_operations(1)
        sys.stdout.write(everything())
        assert context.get_max_operations() == 1
    """,
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_results_are_the_same_in_any_setting(scenario):
    script = f"{PRELUDE}\nif True:{SCENARIOS[scenario]}"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    text, report = eggfuse.optimize(PROGRAM)
    assert text != PROGRAM
    assert done.stdout == text + str(report)


def test_nothing_is_made_in_the_default_context_of_islpy():
    constructor = re.compile(r"\bisl\.(?!Error|Context)[A-Z]\w*\((?!.*context)|DEFAULT_CONTEXT")
    files = Path(eggfuse.__file__).parent.rglob("*.py")
    assert [file.name for file in files if constructor.search(file.read_text(encoding="utf-8"))] == []
