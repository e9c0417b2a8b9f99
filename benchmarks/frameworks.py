"""XLA and IREE, as functions that run a StableHLO program once. Importing this starts threads."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import iree.compiler
import iree.runtime
import jax
import numpy as np
from jax.extend import backend

IREE_SETTINGS = {"plain": [], "tiled": ["--iree-opt-level=O3", "--iree-opt-data-tiling"]}
Run = Callable[[], Sequence[object]]  # `numpy.asarray` reads each result


def xla(stablehlo: str, arguments: Sequence[np.ndarray]) -> Run:
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    cpu = backend.get_backend("cpu")
    executable = cpu.compile_and_load(stablehlo, cpu.devices()[:1], backend.get_compile_options(1, 1))
    placed = list(map(jax.device_put, arguments))
    return lambda: jax.block_until_ready(executable.execute(placed))


def with_iree(stablehlo: str, arguments: Sequence[np.ndarray], threads: int, flags: Sequence[str]) -> Run:
    flags = ["--iree-llvmcpu-target-cpu=host", *flags]
    binary = iree.compiler.compile_str(stablehlo, target_backends=["llvm-cpu"], extra_args=flags)
    config = iree.runtime.Config("local-sync" if threads == 1 else "local-task")
    module = iree.runtime.load_vm_module(
        iree.runtime.VmModule.copy_buffer(config.vm_instance, binary), config
    )
    placed = [iree.runtime.asdevicearray(config.device, argument) for argument in arguments]
    return lambda: found if isinstance(found := module.main(*placed), tuple) else [found]
