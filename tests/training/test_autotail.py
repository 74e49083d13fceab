"""On a flat tree with one label, our per-level forms are the published formulas."""

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from grantpath.slots import Slots
from grantpath_training.adversarial import moved_along_gradient
from grantpath_training.losses import LevelLoss
from grantpath_training.settings import settings_from
from tiny import tree

LOGITS, LABELS = np.random.default_rng(0).normal(size=(6, 5)), np.array([0, 1, 2, 3, 3, 0])


def published(n, with_prior, with_balance):
    def cross_entropy(z, smoothing):
        logs = log_softmax(z, axis=1)
        return -np.mean((1 - smoothing) * logs[np.arange(6), LABELS] + smoothing * logs.mean(1))

    shares = n[n > 0] / n.sum()
    gate = 1 + (shares * np.log(shares)).sum() / np.log(5) >= 0.1
    prior = 0.15 * np.log((n + 1) / (n.sum() + 5)) * (n <= np.median(n[n > 0]))
    balanced = 0.1 * cross_entropy(LOGITS + 0.25 * np.log(n + 1), 0)
    return cross_entropy(LOGITS + prior * gate * with_prior, 0.05) + balanced * with_balance


@pytest.mark.parametrize("counts", [[500, 60, 9, 2, 0], [50, 48, 52, 40, 45]], ids=["gate open", "gate shut"])
@pytest.mark.parametrize("with_prior", [True, False])
@pytest.mark.parametrize("with_balance", [True, False])
def test_the_loss(counts, with_prior, with_balance):
    settings = settings_from(recipe="pretrained", tail_prior=with_prior, balanced_softmax=with_balance)
    loss = LevelLoss(Slots(tree(*"ABCDE")), torch.tensor(counts).float(), settings)
    ours = loss(torch.tensor(LOGITS).float(), torch.eye(5)[LABELS]).mean().item()
    assert ours == pytest.approx(published(np.array(counts), with_prior, with_balance), rel=1e-5)


@pytest.mark.parametrize(("gradient", "moved"), [([3.0, 4.0], [1.18, 2.24]), ([0.0, 0.0], [1, 2])])
def test_fgm_moves_by_epsilon_along_the_gradient_and_back(gradient, moved):
    embedding = torch.nn.Parameter(torch.tensor([1.0, 2.0]))
    embedding.grad = torch.tensor(gradient)
    with moved_along_gradient([embedding], 0.3):
        assert embedding.tolist() == pytest.approx(moved)
    assert embedding.tolist() == [1, 2]
