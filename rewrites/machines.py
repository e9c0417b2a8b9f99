"""The names that `--target` takes, and what `native` stands for on this machine."""

from __future__ import annotations

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from eggfuse.frontend.source import Source

NATIVE = "native"
BUILT_IN = ("x86-64-v3", "x86-64-v4", "aarch64", "gpu")  # each has a file in rules/targets
NAMES = (NATIVE, *BUILT_IN)
CPU_INFO, CACHES = Path("/proc/cpuinfo"), Path("/sys/devices/system/cpu/cpu0/cache")
_LEVELS = {"x86-64-v4": {"avx512f", "avx512bw", "avx512dq", "avx512vl"}, "x86-64-v3": {"avx2", "fma"}}
_BASE_IS_NATIVE = re.compile(rf"""(?m)^([ \t]*["']?base["']?[ \t]*=[ \t]*)["']{NATIVE}["']""")


def _instruction_set() -> str:
    if platform.machine().lower() in ("aarch64", "arm64"):
        return 'base = "aarch64"'
    with suppress(OSError, StopIteration):
        features = set(CPU_INFO.read_text().split())
        return f'base = "{next(name for name, needed in _LEVELS.items() if needed <= features)}"'
    return "vectors = true, vector_bytes = 16, registers = 14"


def _data_caches() -> list[int]:
    """In bytes, the nearest first. Empty if the system does not tell."""
    with suppress(OSError, ValueError, KeyError):
        found = [folder for folder in CACHES.glob("index*") if "Instr" not in (folder / "type").read_text()]
        sizes = [(folder / "size").read_text().strip() for folder in found]
        return sorted(int(size[:-1]) << {"K": 10, "M": 20}[size[-1]] for size in sizes)
    return []


@cache
def host_figures() -> str:
    """As a TOML table on one line."""
    figures, caches = [_instruction_set(), f'cpu = "{NATIVE}"'], _data_caches()[:3]
    if len(caches) > 1 and caches[0]:
        figures.append(f"cache_bytes = {(caches + caches[-1:])[:3]}")
    return f"{{ {', '.join(figures)} }}"


def resolved(target: str | Path | Source) -> Source:
    """A target file that means the same on any machine, for a name, a path or a file."""
    if isinstance(target, str) and target in NAMES:
        target = Source(f"<{target}>", f'base = "{target}"')
    source = target if isinstance(target, Source) else Source.read(target)
    return Source(source.name, _BASE_IS_NATIVE.sub(lambda line: line[1] + host_figures(), source.text))
