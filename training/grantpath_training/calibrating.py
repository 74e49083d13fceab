"""Fits the calibration layer on dev."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from grantpath.network.calibration import Calibration
from grantpath.network.classifier import Classifier
from grantpath.proposals import FIELDS
from grantpath.scoring import like_lengths
from grantpath_training.calibration_set import CalibrationSet
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import TrainableEncoder, as_tensors

MOST_CELLS = 1_200_000  # rows × slots: plenty for a few dozen parameters
PULL_TO_START = 1.0  # keeps a tiny dev set from fitting them to its noise


@torch.no_grad()
def logits_of(
    network: Classifier, encoders: Sequence[TrainableEncoder], corpus: Corpus
) -> tuple[Tensor, ...]:
    """The calibration layer's inputs."""
    slots, flags, present = (torch.empty(len(corpus), size) for size in (len(corpus.slots), 1, len(FIELDS)))
    for rows in like_lengths(corpus.texts, 16_000):
        texts = [corpus.texts[row] for row in rows]
        logits = network([as_tensors(encoder.inputs(texts)) for encoder in encoders])
        slots[rows], flags[rows], present[rows] = logits[:3]
    return slots, flags, present


def calibrate(
    calibration: Calibration,
    network: Classifier,
    encoders: Sequence[TrainableEncoder],
    held_out: CalibrationSet,
) -> None:
    """By the likelihood of every slot, and of the flag."""
    # Interdisciplinary rows are scarce, so a sample keeps more of them, and weighs them down again.
    flags = held_out.corpus.flags
    budget = MOST_CELLS / len(held_out.corpus.slots) / 2
    chances = np.minimum(1, budget / np.where(flags, flags.sum(), (~flags).sum()))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(flags)) < chances)
    corpus, weights = held_out.corpus.take(rows), torch.tensor(held_out.weights[rows] / chances[rows]).float()
    logits = logits_of(network, encoders, corpus)
    targets = torch.from_numpy(corpus.slots.targets(corpus.ends)), torch.tensor(corpus.flags).float()
    with torch.no_grad():
        firsts = calibration(*logits)[0][:, corpus.slots.endings].argmax(1, keepdim=True)
    start = [parameter.detach().clone() for parameter in calibration.parameters()]
    optimizer = torch.optim.LBFGS(calibration.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        probabilities = calibration(*logits)
        slots, flag = map(_log_loss, probabilities, targets)
        # The first path's probability is the one that people act on, so it counts again.
        first = slots[:, corpus.slots.endings].gather(1, firsts)[:, 0]
        moved = sum(
            (now - then).square().sum() for now, then in zip(calibration.parameters(), start, strict=True)
        )
        total: Tensor = (
            weights @ (slots.sum(1) + 3 * (first + flag)) + PULL_TO_START * moved
        ) / weights.sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]


def _log_loss(probabilities: Tensor, targets: Tensor) -> Tensor:
    return -(torch.where(targets > 0, probabilities, 1 - probabilities) + 1e-6).log()
