"""TIPIN's equations, on examples small enough to work by hand."""

import math

import numpy as np
import pytest
import torch

from grantpath.network.attention import Attention
from grantpath.network.classifier import Classifier
from grantpath.network.decoder import LevelDecoder, readout
from grantpath.network.mixup import MixUp
from grantpath.slots import Slots
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.words.module import WordModule
from grantpath_training.interpolation import Interpolator, PartnerScores, partner_probabilities
from grantpath_training.losses import LevelLoss
from grantpath_training.recipe import TrainingSettings
from tiny import tree

SLOTS = Slots(tree("A", "B", "A1", "A2", "B1"))
A, B, A1, A2, B1 = range(5)
CORPUS = Corpus(SLOTS, 1, [("x", "", "", "")] * 5, [[A1], [A1], [A1, B1], [A2], [B1]])


def swap(share, place="word", layer=0):
    return MixUp(torch.tensor([1, 0]), torch.tensor(share), place, layer)


def test_equation_4_prefers_distant_rare_and_unrelated_partners():
    # From A1, which has 3 rows. A2: distance 1, frequency 1/5, together (0 + 1) / (3 + 1).
    # B1: distance 2, frequency 2/5, together (1 + 1) / (3 + 1).
    scores = PartnerScores(CORPUS)([[A1], [A2], [B1], [A1]])
    assert scores[0] == pytest.approx([0, 1 / (1 / 5 * 1 / 4), 2 / (2 / 5 * 2 / 4), 0])


def test_equation_4_reads_every_path():
    # To A1 and B1 together: one label more on each level, mean frequency 1/2, together (4/4 + 2/4) / 2.
    assert PartnerScores(CORPUS)([[A1], [A1, B1], [B1, A1]])[0] == pytest.approx(
        [0, *[2 / (1 / 2 * 3 / 4)] * 2]
    )


def test_equation_5_is_a_distribution_over_the_others():
    chances = partner_probabilities(np.array([[0, 20.0, 10], [1, 0, 1], [1, 1, 0]]))
    assert chances[0] == pytest.approx([0, 21 / 32, 11 / 32])


@pytest.mark.parametrize(
    ("partner", "expected"), [("selective", 21 / (1 + 2 / (1 / 2 * 3 / 4) + 1 + 21 + 11)), ("random", 1 / 4)]
)
def test_partners_are_drawn_by_those_chances(partner, expected):
    interpolator, rng = (
        Interpolator(CORPUS, TrainingSettings(interpolation="word", partner=partner, mixed_share=1), 0),
        np.random.default_rng(0),
    )
    drawn = [int(interpolator.draw(CORPUS, rng, torch.device("cpu")).partner[0]) for _ in range(1000)]
    assert 0 not in drawn
    assert drawn.count(3) / 1000 == pytest.approx(expected, abs=0.05)


def test_equations_6_and_13_mix_the_targets():
    mixed = swap([0.75, 1.0]).blend(torch.tensor(SLOTS.targets([[A1], [A2, B1]])))
    assert mixed[0, :5].tolist() == [1, 0.25, 0.75, 0.25, 0.25]


def test_equation_7_mixes_word_vectors_and_cutmix_splices_them():
    words, mask = (
        torch.tensor([[1.0, 2, 3, 4], [10, 20, 30, 99]])[..., None],
        torch.tensor([[1.0, 1, 1, 1], [1, 1, 1, 0]]),
    )
    mixed, mixed_mask = swap([0.5, 1.0]).words(words, mask, 0)
    assert (mixed[..., 0] * mixed_mask)[0].tolist() == [5.5, 11, 16.5, 2]
    spliced, spliced_mask = swap([0.5, 1.0], "cutmix").words(words, mask, 0)
    assert (spliced[..., 0] * spliced_mask).tolist() == [[1, 2, 30, 0], [10, 20, 30, 0]]


def test_equation_7_gives_a_field_that_only_the_partner_has_no_more_than_its_share():
    torch.manual_seed(0)
    encoder = WordModule(torch.randn(9, 8), [2, 0, 4, 0], 8, 2, 2, 0)
    sizes = {"flag_level": 1, "width": 8, "heads": 2, "dropout": 0}
    network = Classifier([encoder], SLOTS, **sizes, flat_head=False, has_real_flags=True, exclusive=False)
    mask = torch.tensor([[1.0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 1, 1]])
    inputs = torch.randint(9, (2, 6)), torch.zeros(2, 6, dtype=torch.long), mask
    own, slightly, half = (network([inputs], swap([share, 1.0])) for share in (1.0, 0.99, 0.5))
    assert slightly.present[0].tolist() == pytest.approx([1, 0, 0.01, 0])
    assert (slightly.slots - own.slots)[0].norm() < 0.1 * (half.slots - own.slots)[0].norm()


def test_equation_8_keeps_two_confident_labels_in_the_history_when_serving():
    decoder, document = LevelDecoder(SLOTS, 8, 2, 0, residual=False, exclusive=False), torch.randn(1, 4, 8)
    both_sure = torch.tensor([[16.0, 12, 0, 0, 0, 0, 0]])
    true_history = decoder.history_of(torch.tensor(SLOTS.targets([[A1, B1]])))
    served, trained = (
        decoder(document, torch.ones(1, 4), both_sure, known) for known in (None, true_history)
    )
    torch.testing.assert_close(served, trained, atol=1e-3, rtol=0)


def test_equation_8_is_the_mean_of_the_labels():
    assert readout(torch.tensor([[1.0, 0, 1]]), torch.tensor([[2.0, 0], [9, 9], [0, 4]])).tolist() == [[1, 2]]


def test_equations_10_and_11_attend_as_torch_does():
    ours, reference = Attention(8, 2, 0), torch.nn.MultiheadAttention(8, 2, batch_first=True)
    reference.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    reference.in_proj_bias.data = torch.cat([ours.query.bias, ours.key.bias, ours.value.bias])
    reference.out_proj.load_state_dict(ours.out.state_dict())
    queries, memory, present = (
        torch.randn(2, 1, 8),
        torch.randn(2, 3, 8),
        torch.tensor([[1.0, 0, 1], [1, 1, 1]]),
    )
    attended, _ = reference(queries, memory, memory, key_padding_mask=present == 0)
    torch.testing.assert_close(ours(queries, memory, present), ours.norm(queries + attended))


def test_equation_12_depends_on_the_history_of_earlier_levels_only():
    decoder, document = LevelDecoder(SLOTS, 8, 2, 0, residual=False, exclusive=False), torch.randn(1, 4, 8)
    after_a, after_b = (
        decoder(document, torch.ones(1, 4), None, decoder.history_of(torch.tensor(SLOTS.targets([[end]]))))
        for end in (A1, B1)
    )
    assert (after_a != after_b)[0].tolist() == [False] * 2 + [True] * 5


def test_equations_13_and_14_sum_the_levels_and_the_stop_of_the_nodes_reached():
    loss = LevelLoss(SLOTS, torch.ones(7), TrainingSettings(loss="sigmoid"))
    logits = torch.full((1, 7), math.log(3))  # every probability is 3/4
    # A and its stop are true; B, A1, A2 and B1 are false; B's stop is not asked about.
    assert loss(logits, torch.tensor(SLOTS.targets([[A]]))).item() == pytest.approx(
        2 * math.log(4 / 3) + 4 * math.log(4)
    )


@pytest.mark.parametrize(
    ("place", "layer"), [("word", 0), ("cutmix", 0), ("manifold", 1), ("manifold", 2), ("document", 0)]
)
def test_each_interpolation_runs_from_a_proposal_to_its_partner(place, layer):
    torch.manual_seed(0)
    encoder = WordModule(torch.randn(9, 8), [2, 0, 4, 0], 8, 2, 2, 0)
    network = Classifier(
        [encoder],
        SLOTS,
        flag_level=1,
        width=8,
        heads=2,
        dropout=0,
        flat_head=False,
        has_real_flags=True,
        exclusive=False,
    )
    inputs = torch.randint(9, (2, 6)), torch.zeros(2, 6, dtype=torch.long), torch.ones(2, 6)
    history = torch.tensor(SLOTS.targets([[A1], [B1]]))
    plain = network([inputs], None, history).slots
    mixed = network([inputs], swap([0.0, 1.0], place, layer), history).slots
    torch.testing.assert_close(mixed[1], plain[1])
    assert not torch.allclose(mixed[0], plain[0])
    if (place, layer) != ("manifold", 2):  # there the first layer's fusion is still the row's own
        torch.testing.assert_close(mixed[0], plain[1])  # λ = 0: the partner, with its history (Equation 9)
