"""Lets an interrupted run go on where it stopped, from Accelerate's saved state."""

import hashlib
import shutil
import time
from pathlib import Path

import orjson

from grantpath.errors import InputError
from grantpath_training.corpus import Corpus
from grantpath_training.recipe import TrainingSettings
from grantpath_training.run import Run


class Checkpoint:
    """It is only taken up by a run with the same data and settings."""

    def __init__(self, corpus: Corpus, run: Run[TrainingSettings]) -> None:
        self._accelerator, self._folder = run.accelerator, run.checkpoints
        self._name = fingerprint(corpus, run.settings, run.accelerator.num_processes)
        self._interval = run.settings.checkpoint_minutes * 60
        self._saved_at = time.monotonic()

    def restore(self) -> None:
        saved = sorted(self._folder.glob(f"{self._name}-*"))
        try:
            if saved:
                self._accelerator.load_state(str(saved[-1]))
        except Exception:  # each of the readers has errors of its own
            raise damaged(self._folder) from None

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval

    def save(self, step: int) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        older, partial = list(self._folder.glob(f"{self._name}-*")), self._folder / "partial"
        try:
            self._accelerator.save_state(str(partial))
            partial.rename(self._folder / f"{self._name}-{step:09}")
        except Exception as error:  # on a full disk, neither torch nor safetensors raises an OSError
            raise InputError(f"the checkpoint {self._folder} cannot be written: is the disk full?") from error
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        for folder in older:
            shutil.rmtree(folder)
        self._saved_at = time.monotonic()


def damaged(folder: Path) -> InputError:
    return InputError(f"the checkpoint {folder} is damaged: delete it, and training starts afresh")


def fingerprint(corpus: Corpus, settings: TrainingSettings, *more: object) -> str:
    digest = hashlib.sha256(settings.model_dump_json(exclude={"checkpoint_minutes"}).encode())
    digest.update(orjson.dumps([settings.recipe, corpus.slots.taxonomy.nodes, corpus.ends, more]))
    for texts in corpus.texts:
        digest.update(repr(texts).encode())  # orjson would leave a UTF-8 copy on each text
    return digest.hexdigest()[:16]
