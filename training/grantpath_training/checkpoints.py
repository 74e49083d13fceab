"""Lets an interrupted run go on where it stopped."""

import hashlib
import time
from pathlib import Path

import orjson
import torch

from grantpath_training.corpus import Corpus
from grantpath_training.settings import Settings


class Checkpoint:
    """One file beside the bundle. It is only taken up by a run with the same data and settings."""

    def __init__(self, path: Path, corpus: Corpus, settings: Settings, processes: int) -> None:
        self.path = path
        digest = hashlib.sha256(settings.model_dump_json(exclude={"checkpoint_minutes"}).encode())
        digest.update(orjson.dumps([corpus.slots.taxonomy.nodes, corpus.ends, processes]))
        for texts in corpus.texts:
            digest.update(orjson.dumps(texts))
        self._run = digest.hexdigest()
        self._interval = settings.checkpoint_minutes * 60
        self._saved_at = time.monotonic()

    def restore(self, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
        """The number of steps already done."""
        saved = torch.load(self.path, "cpu", weights_only=True) if self.path.exists() else None
        if not saved or saved["run"] != self._run:
            return 0
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        return int(saved["step"])

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._interval

    def save(self, network: torch.nn.Module, optimizer: torch.optim.Optimizer, step: int) -> None:
        state = {"run": self._run, "step": step, "network": network.state_dict()}
        partial = self.path.with_name(self.path.name + ".partial")
        torch.save(state | {"optimizer": optimizer.state_dict()}, partial)
        partial.replace(self.path)
        self._saved_at = time.monotonic()
