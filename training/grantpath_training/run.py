"""One run of training: its settings, its devices and its messages."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs
from tqdm import tqdm

from grantpath.errors import DeviceError
from grantpath.progress import progress_bar
from grantpath.runtime import usable_cores
from grantpath_training.recipe import TrainingSettings

S = TypeVar("S", bound=TrainingSettings, covariant=True)
Other = TypeVar("Other", bound=TrainingSettings)


@dataclass(frozen=True)
class Run(Generic[S]):
    settings: S
    accelerator: Accelerator
    checkpoints: Path  # a folder, which is removed when the bundle is written
    cores: int

    @classmethod
    def start(
        cls, settings: TrainingSettings, checkpoints: Path, device: str = "auto"
    ) -> "Run[TrainingSettings]":
        cores = min(torch.get_num_threads(), usable_cores())  # torch heeds OMP_NUM_THREADS, but no quota
        return Run(settings, start_accelerator(device), checkpoints, cores)

    def with_settings(self, settings: Other) -> "Run[Other]":
        return Run(settings, self.accelerator, self.checkpoints, self.cores)

    def progress(self, what: str, total: int, done: int = 0) -> tqdm:
        is_quiet = not (self.accelerator.is_main_process and total)
        return progress_bar(desc=what, total=total, initial=done, disable=is_quiet)

    def say(self, message: str) -> None:
        self.accelerator.print(message, file=sys.stderr)


def start_accelerator(device: str) -> Accelerator:
    if device == "cuda" and not torch.cuda.is_available():
        raise DeviceError("CUDA does not work here: PyTorch finds no GPU, or was built without CUDA")
    on_cuda = device != "cpu" and torch.cuda.is_available()
    precision = "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "no"
    if on_cuda:  # an older GPU emulates bf16, slower than it runs fp16
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return Accelerator(
        cpu=not on_cuda,
        mixed_precision=precision,
        step_scheduler_with_optimizer=False,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )
