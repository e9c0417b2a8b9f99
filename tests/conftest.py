import gc
import os
import shutil
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "llvm: needs mlir-opt, mlir-translate and clang 22")
    config.addinivalue_line("markers", "chromium: needs a Chromium on PATH")
    config.addinivalue_line("markers", "needs(*modules): needs these from the extra `frameworks`")


def pytest_collection_finish():
    """Tracing the modules and the caches again and again would take a seventh of the time."""
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("llvm"):
        from eggfuse.execution.toolchain import available

        if not available():
            pytest.skip("LLVM 22 is not installed")
    if item.get_closest_marker("chromium") and not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    for module in (module for marker in item.iter_markers("needs") for module in marker.args):
        if not find_spec(module):
            pytest.skip(f"{module} is not installed")


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EGGFUSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("EGGFUSE_NO_SKIPS"):
        report.outcome = "failed"
    return report
