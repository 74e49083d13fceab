"""Runs the exported graph in ONNX Runtime, on the device that really works."""

import math
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from grantpath.bundle import Bundle
from grantpath.cuda import first_gpu
from grantpath.errors import BundleError, DeviceError, InputError

OUTPUTS = ("slot_probabilities", "flag_probability")
Inputs = Mapping[str, NDArray[Any]]

_CUDA = "CUDAExecutionProvider"
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2, v1


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """ONNX Runtime would count the host's cores, not the container's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            if quota > 0:
                return max(1, min(cores, math.floor(quota / period)))
    return cores


def open_session(
    graph: bytes, threads: int, gpu_providers: Sequence[Any] = ()
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # shapes differ from call to call, and each plan would be kept
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=[*gpu_providers, "CPUExecutionProvider"],
        enable_fallback=False,
        # On a CPU the fused operator takes several times as long as its two parts.
        disabled_optimizers=[] if gpu_providers else ["SkipLayerNormFusion"],
    )


class Runtime:
    def __init__(self, bundle: Bundle, device: str, threads: int, sample: Inputs) -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device must be auto, cpu or cuda, not {device}", "device")
        self._threads, self._names = threads, bundle.layout.tensor_names
        self.fallback_reason: str | None = None  # why `auto` chose the CPU
        if device != "cpu":
            self.device, self.graph = "cuda", bundle.layout.graphs["cuda"]
            try:
                self._session = self._on_cuda(bundle.files[self.graph.file], sample)
                return
            except DeviceError as error:
                if device == "cuda":
                    raise
                self.fallback_reason = str(error)
        self.device, self.graph = "cpu", bundle.layout.graphs["cpu"]
        try:
            self._session = self._open(bundle.files[self.graph.file], [], sample)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise BundleError(f"the graph of {bundle.name} cannot be run: {_first_line(error)}") from None

    def __call__(self, inputs: Inputs, outputs: Sequence[str] = OUTPUTS) -> list[NDArray[Any]]:
        wanted = [self._names.get(name, name) for name in outputs]
        results: list[NDArray[Any]] = self._session.run(wanted, self._renamed(inputs))
        return results

    def _renamed(self, inputs: Inputs) -> Inputs:
        return {self._names.get(name, name): values for name, values in inputs.items()}

    def _on_cuda(self, graph: bytes, sample: Inputs) -> onnxruntime.InferenceSession:
        gpu = None
        try:
            gpu = first_gpu()
            if _CUDA not in onnxruntime.get_available_providers():
                raise OSError(
                    "onnxruntime-gpu is not installed; it is built for x86-64 Linux and Windows only"
                )
            with redirect_stdout(sys.stderr):
                onnxruntime.preload_dlls()
            # TF32 would round differently from a CPU, and change answers.
            session = self._open(graph, [(_CUDA, {"use_tf32": 0})], sample)
            # The list of available providers describes the build; only the session knows what it got.
            if _CUDA not in session.get_providers():
                raise OSError("its libraries are missing; install grantpath[cuda]")
        except Exception as error:
            causes = [_first_line(error), gpu and gpu.likely_fault]
            raise DeviceError(f"CUDA does not work here: {'; '.join(filter(None, causes))}") from None
        return session

    def _open(self, graph: bytes, providers: list[Any], sample: Inputs) -> onnxruntime.InferenceSession:
        session = open_session(graph, self._threads, providers)
        session.run(None, self._renamed(sample))
        return session


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
