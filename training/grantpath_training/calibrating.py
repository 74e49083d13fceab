"""Fits the calibration layer on dev."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from grantpath.network.calibration import Calibration
from grantpath.network.classifier import Classifier
from grantpath.scoring import like_lengths
from grantpath_training.calibration_set import CalibrationSet
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import TrainableEncoder, as_tensors

MOST_CELLS = 1_200_000  # rows × slots: plenty for a few dozen parameters
PULL_TO_START = 1.0  # keeps a tiny dev set from fitting them to its noise
_EMPHASIS = 3


@torch.no_grad()
def logits_of(
    network: Classifier, encoders: Sequence[TrainableEncoder], corpus: Corpus
) -> tuple[Tensor, ...]:
    """The calibration layer's inputs."""
    groups = list(like_lengths(corpus.texts))
    found = []
    for rows in groups:
        logits = network(
            [as_tensors(encoder.inputs([corpus.texts[row] for row in rows])) for encoder in encoders]
        )
        found.append(
            [
                part
                for part in (logits.slots, logits.flag, logits.present, logits.adjustable)
                if part is not None
            ]
        )
    order = np.argsort(np.concatenate(groups))
    return tuple(torch.cat(parts)[order] for parts in zip(*found, strict=True))


def calibrate(
    calibration: Calibration,
    network: Classifier,
    encoders: Sequence[TrainableEncoder],
    held_out: CalibrationSet,
) -> None:
    """By the likelihood of every slot, and of the flag."""
    corpus, weights = _sample(held_out)
    inputs, endings = logits_of(network, encoders, corpus), corpus.slots.endings
    targets, flags = torch.from_numpy(corpus.slots.targets(corpus.ends)), torch.tensor(corpus.flags)
    flag_weights = weights * torch.tensor(corpus.flag_is_known)
    with torch.no_grad():
        firsts = calibration(*inputs)[0][:, endings].argmax(1, keepdim=True)
    initial = parameters_to_vector(calibration.parameters()).detach()

    def loss() -> Tensor:
        slot_chances, flag_chances = calibration(*inputs)
        by_slot = _log_loss(slot_chances, targets)
        # The first path's probability is the one that people act on, so it counts again.
        total = weights @ (by_slot.sum(1) + _EMPHASIS * by_slot[:, endings].gather(1, firsts)[:, 0])
        if held_out.has_real_flags:
            total = total + _EMPHASIS * flag_weights @ _log_loss(flag_chances, flags)
        moved = (parameters_to_vector(calibration.parameters()) - initial).square().sum()
        return (total + PULL_TO_START * moved) / weights.sum()

    minimize(loss, calibration.parameters())
    if not held_out.has_real_flags:
        with torch.no_grad():
            chances = calibration(*inputs)[1].double()
            shift = shift_to_mean(chances.logit(1e-9).numpy(), held_out.interdisciplinary_share)
            calibration.flag_bias.add_(shift)


def minimize(loss: Callable[[], Tensor], parameters: Iterable[Tensor]) -> None:
    optimizer = torch.optim.LBFGS(list(parameters), max_iter=60, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        (value := loss()).backward()  # type: ignore[no-untyped-call]
        return value

    optimizer.step(closure)  # type: ignore[no-untyped-call]


def shift_to_mean(log_odds: NDArray[np.float64], mean: float) -> float:
    """What must be added to the log-odds for their probabilities to have this mean."""
    return float(brentq(lambda shift: expit(log_odds + shift).mean() - mean, -60, 60))


def _sample(held_out: CalibrationSet) -> tuple[Corpus, Tensor]:
    """Interdisciplinary rows are scarce, so it keeps more of them, and weighs them down again."""
    flags = held_out.corpus.flags
    budget = MOST_CELLS / len(held_out.corpus.slots) / 2
    chances = np.minimum(1, budget / np.where(flags, flags.sum(), (~flags).sum()))
    rows = np.flatnonzero(np.random.default_rng(0).random(len(flags)) < chances)
    return held_out.corpus.take(rows), torch.tensor(held_out.weights[rows] / chances[rows]).float()


def _log_loss(probabilities: Tensor, targets: Tensor) -> Tensor:
    return -(torch.where(targets > 0, probabilities, 1 - probabilities) + 1e-6).log()
