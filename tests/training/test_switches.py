"""Each switch of the two papers does to a trained network what it is there for."""

import numpy as np
import pytest
import torch

from grantpath.network.mixup import MixUp
from grantpath_training import pipeline
from grantpath_training.adversarial import moved_along_gradient
from grantpath_training.encoders.base import as_tensors
from grantpath_training.losses import LevelLoss
from grantpath_training.run import Run
from grantpath_training.settings import settings_from
from tiny import example_corpus, tiny_settings

PLAIN = {"tail_prior": False, "balanced_softmax": False, "fgm": False, "interpolation": "none", "dropout": 0}
TITLES = example_corpus().like(
    [(texts[0], "", "", "") for texts in example_corpus().texts], example_corpus().ends
)


def fitted(folder, recipe, corpus, steps, **switches):
    """The network, and its inputs for the corpus."""
    settings = tiny_settings(folder, recipe, **PLAIN | {"min_steps": steps, "max_steps": steps} | switches)
    network, encoders = pipeline.fit(corpus, Run.start(settings, folder / "checkpoint", "cpu"))
    inputs = [as_tensors(own.training_inputs(corpus.texts, np.arange(len(corpus)))) for own in encoders]
    return network, inputs, settings


@pytest.mark.parametrize("recipe", ["fast", "tipin", "pretrained"])
def test_the_tail_prior_and_balanced_softmax_lift_rare_codes(tmp_path, recipe):
    firsts = np.array([ends[0] for ends in TITLES.ends])
    rare = np.unique(firsts)[::2]
    skewed = TITLES.take(row for row, end in enumerate(firsts) if end not in rare or row % 4 == 0)
    is_rare = np.isin(np.arange(len(skewed.slots)), rare)
    is_common = np.isin(np.arange(len(skewed.slots)), firsts) & ~is_rare

    def lead_of_rare(**switches):
        network, inputs, _ = fitted(tmp_path, recipe, skewed, 15, learning_rate=0.02, **switches)
        logits = network(inputs).slots
        return (logits[:, is_rare].mean() - logits[:, is_common].mean()).item()

    plain = lead_of_rare()
    assert lead_of_rare(tail_prior=True, tail_gate=0, tail_strength=1) > plain + 0.1
    assert lead_of_rare(balanced_softmax=True, balanced_weight=3, balanced_strength=2) > plain + 0.1


@pytest.mark.parametrize("recipe", ["tipin", "pretrained"])
def test_fgm_hardens_the_network_against_its_own_move(tmp_path, recipe):
    targets = torch.from_numpy(TITLES.slots.targets(TITLES.ends))

    def harm(fgm):
        network, inputs, settings = fitted(tmp_path, recipe, TITLES, 40, fgm=fgm, fgm_weight=2, fgm_epsilon=3)
        loss = LevelLoss(TITLES.slots, torch.tensor(TITLES.slot_counts), settings)
        (before := loss(network(inputs).slots, targets).mean()).backward()
        with moved_along_gradient(network.encoders[0].embeddings(), 3):
            return (loss(network(inputs).slots, targets).mean() - before).item()

    assert harm(fgm=True) < 0.8 * harm(fgm=False)


@pytest.fixture(scope="module")
def without_interpolation(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("plain"), "tipin", TITLES, 150)


@pytest.mark.parametrize("place", ["word", "cutmix", "manifold", "document"])
def test_interpolation_teaches_the_labels_of_a_mixture(tmp_path, without_interpolation, place):
    partners = torch.from_numpy(np.random.default_rng(0).permutation(len(TITLES)))
    mixup = MixUp(partners, torch.full((len(TITLES),), 0.5), place, layer=int(place == "manifold"))
    targets = mixup.blend(torch.from_numpy(TITLES.slots.targets(TITLES.ends)))

    def loss_on_mixtures(network, inputs, settings):
        loss = LevelLoss(TITLES.slots, torch.tensor(TITLES.slot_counts), settings)
        return loss(network(inputs, mixup).slots, targets).mean().item()

    trained = fitted(tmp_path, "tipin", TITLES, 150, interpolation=place, alpha=2)
    assert loss_on_mixtures(*trained) < 0.85 * loss_on_mixtures(*without_interpolation)


@pytest.mark.parametrize(
    ("per_epoch", "changes", "steps"),
    [
        (4, {}, 80),
        (4, {"recipe": "hybrid"}, 80),
        (4, {"epochs": 30}, 120),
        (4, {"recipe": "tipin"}, 300),
        (60, {}, 300),
        (200, {}, 600),
        (2000, {}, 2000),
    ],
)
def test_a_short_history_is_not_gone_through_until_it_is_known_by_heart(per_epoch, changes, steps):
    assert settings_from(**changes).steps(per_epoch) == steps
