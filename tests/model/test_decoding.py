"""The calibration layer and the decoder keep the contract on any tree and any logits."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from grantpath import Proposal
from grantpath.answering import Answerer
from grantpath.decoding import possible_endings
from grantpath.network.calibration import Calibration
from grantpath.scoring import Scores
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath.thresholds import Thresholds
from tiny import tree
from trees import QUICK, forests

PROPOSAL = Proposal(title="x")


def answer(taxonomy, probabilities, flag=0.0, within=(), can_stop=None, level=None, proposal=PROPOSAL):
    thresholds = Thresholds(
        flag_level=level or taxonomy.first_branching_level,
        can_stop=can_stop or [False] * taxonomy.depth,
        flag=0.5,
        further_paths=[0.4] * taxonomy.depth,
        review=0.6,
        disagree=0.05,
        unusual=0.2,
        unfamiliar=0.1,
        flag_quantiles=[],
        interdisciplinary_quantiles=[],
    )
    scores = Scores(np.array([probabilities], np.float32), np.float32([flag]), np.ones(1), np.array([99]))
    return Answerer(Slots(taxonomy), thresholds, "test")([proposal], [list(within)], scores)[0]


@QUICK
@given(forests(), st.integers(0, 2**31), st.booleans(), st.data())
def test_every_answer_keeps_the_contract(nodes, seed, restricted, data):
    taxonomy, rng = Taxonomy(nodes), np.random.default_rng(seed)
    slots, level = Slots(taxonomy), data.draw(st.integers(1, taxonomy.depth))
    can_stop = (rng.random(taxonomy.depth) < 0.5).tolist()
    can_end = possible_endings(slots, can_stop)
    logits = torch.tensor(rng.normal(0, rng.choice([1, 5, 50]), (1, len(slots))), dtype=torch.float32)
    with torch.no_grad():
        probabilities, flag = Calibration(slots, level, can_end)(
            logits, torch.tensor([[rng.normal(0, 5)]]).float(), torch.ones(1, 4)
        )
    within = rng.choice(len(taxonomy), rng.integers(1, 4)).tolist() if restricted else []
    found = answer(taxonomy, probabilities[0].numpy(), flag.item(), within, can_stop, level)

    ends = [taxonomy.index[path["code"]] for path in found["paths"]]
    assert ends and ends == taxonomy.deepest(ends)
    assert found["interdisciplinary"] == (len(taxonomy.disciplines(ends, level)) > 1)
    if abs(found["interdisciplinary_probability"] - 0.5) > 1e-3:
        assert found["interdisciplinary"] == (found["interdisciplinary_probability"] > 0.5)
    for paths in (found["paths"], found["alternatives"]):
        chances = [path["probability"] for path in paths]
        assert chances == sorted(chances, reverse=True)
    assert not {path["code"] for path in found["paths"]} & {path["code"] for path in found["alternatives"]}
    for path in found["paths"] + found["alternatives"]:
        end = taxonomy.index[path["code"]]
        assert can_end[end]
        assert [taxonomy.index[step["code"]] for step in path["levels"]] == list(taxonomy.paths[end])
        along = [1, *(step["probability"] for step in path["levels"]), path["probability"], 0]
        assert along == sorted(along, reverse=True)
        assert not within or set(taxonomy.paths[end]) & set(within)


TREE = tree("A", "B", "A1", "A2", "A3", "B1")
# A, B, A1, A2, A3, B1, and the stop labels of A and B
SPLIT_VOTE = [0.6, 0.38, 0.22, 0.2, 0.02, 0.38, 0, 0]


def codes(paths):
    return [path["code"] for path in paths]


def test_the_whole_path_decides_and_not_its_first_step():
    found = answer(TREE, SPLIT_VOTE)
    assert (codes(found["paths"]), codes(found["alternatives"])) == (["B1"], ["A1", "A2", "A3"])
    assert found["review_reasons"] == ["low_confidence"]


def test_the_flag_adds_the_second_discipline():
    assert codes(answer(TREE, SPLIT_VOTE, flag=0.7)["paths"]) == ["B1", "A1"]


def test_within_gives_conditional_probabilities_and_ends_the_flag():
    found = answer(TREE, SPLIT_VOTE, flag=0.7, within=[0])
    assert [step["probability"] for step in found["paths"][0]["levels"]] == [1, round(0.22 / 0.6, 4)]
    assert (found["interdisciplinary"], found["interdisciplinary_probability"]) == (False, 0)


def test_declared_codes_get_verdicts_that_ignore_within():
    proposal = Proposal(title="x", declared_codes=["B", "A1", "A3", "Z9"])
    found = answer(TREE, SPLIT_VOTE, within=[0], proposal=proposal)
    assert [
        (check["verdict"], check["probability"], check["parts_at_level"]) for check in found["declared"]
    ] == [
        ("agrees", 0.38, None),
        ("plausible", 0.22, 1),
        ("disagrees", 0.02, 1),
        ("unknown_code", None, None),
    ]
    assert "declared_code_disagrees" in found["review_reasons"]
