"""The calibration layer and the decoder keep the contract on any tree and any logits."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grantpath import Proposal
from grantpath.answering import Answerer, Query
from grantpath.decoding import likeliest, possible_endings
from grantpath.experience import Experience
from grantpath.network.calibration import Calibration
from grantpath.scoring import Scores
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath.thresholds import Thresholds, UndeclaredWeights
from tiny import tree
from trees import QUICK, forests

PROPOSAL = Proposal(title="x")


def answer(
    taxonomy,
    probabilities,
    flag=0.0,
    within=(),
    can_stop=None,
    level=None,
    declared=(),
    examples=None,
    together=None,
):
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
        interdisciplinary_share=0.1,
        undeclared=UndeclaredWeights(),
    )
    scores = Scores(np.array([probabilities], np.float32), np.float32([flag]), np.ones(1), np.array([99]))
    disciplines = np.sum(taxonomy.levels == thresholds.flag_level)
    together = np.zeros((len(taxonomy), disciplines)) if together is None else together
    experience = Experience(Slots(taxonomy), np.array(examples or 20 * taxonomy.is_leaf), together)
    query = Query(PROPOSAL, PROPOSAL.texts, list(declared), list(within))
    return Answerer(Slots(taxonomy), experience, thresholds, "test")([query], scores)[0]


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
    declared = rng.choice(taxonomy.codes, rng.integers(3)).tolist()
    found = answer(taxonomy, probabilities[0].numpy(), flag.item(), within, can_stop, level, declared)

    assert 0 <= found["review_priority"] <= 1
    assert found["needs_review"] == bool(found["review_reasons"])
    if path := found["undeclared_path"]:
        assert 0 <= found["undeclared_probability"] <= 1
        covered = taxonomy.label_set(taxonomy.index[code] for code in declared)
        assert taxonomy.index[path["levels"][level - 1]["code"]] not in covered
    assert declared or found["undeclared_probability"] is None

    ends = [taxonomy.index[path["code"]] for path in found["paths"]]
    assert ends == taxonomy.deepest(ends)
    assert ends or found["review_reasons"] == ["unfamiliar_text"]
    assert all(path["levels"][:level][-1]["probability"] >= 0.05 for path in found["paths"])
    assert all(path["probability"] >= 0.05 for path in found["paths"][1:])
    assert found["interdisciplinary"] == (len(taxonomy.disciplines(ends, level)) > 1)
    assert not found["interdisciplinary"] or found["interdisciplinary_probability"] >= 0.5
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


def test_the_flag_forces_in_no_path_on_next_to_no_evidence():
    found = answer(TREE, [0.9, 0.02, 0.9, 0, 0, 0.02, 0, 0], flag=0.7, declared=["B1"])
    assert (codes(found["paths"]), found["interdisciplinary"]) == (["A1"], False)
    assert found["declared"][0]["verdict"] == "disagrees"


@pytest.mark.parametrize(
    ("inside", "reasons"), [(0.01, ["outside_scope"]), (0.2, ["low_confidence"]), (0.6, [])]
)
def test_within_says_how_likely_the_text_is_to_lie_inside(inside, reasons):
    found = answer(TREE, [0.3, inside, 0.3, 0, 0, inside, 0, 0], within=[1])
    assert (found["within_probability"], found["review_reasons"]) == (inside, reasons)


@pytest.mark.parametrize(
    ("code", "check", "reasons"),
    [
        ("B", ("agrees", 0.38, None), []),
        ("A1", ("plausible", 0.22, 1), []),
        ("A3", ("disagrees", 0.02, 1), ["declared_code_disagrees"]),
        ("Z9", ("unknown_code", None, None), ["low_confidence", "unknown_code"]),
    ],
)
def test_declared_codes_get_verdicts_that_ignore_within(code, check, reasons):
    found = answer(TREE, SPLIT_VOTE, within=[0], declared=[code])
    [own] = found["declared"]
    assert (own["verdict"], own["probability"], own["parts_at_level"]) == check
    assert found["review_reasons"] == reasons


SURE_OF_A1 = [0.99, 0.0001, 0.98, 0.004, 0.002, 0.0001, 0, 0]


@pytest.mark.parametrize(
    ("code", "examples", "verdict"),
    [
        ("A2", [0, 0, 20, 0, 20, 20], "cannot_judge"),
        ("A2", [0, 0, 20, 3, 20, 20], "cannot_judge"),
        ("A2", [0, 0, 20, 20, 20, 20], "disagrees"),
        ("B1", [0, 20, 20, 20, 20, 3], "disagrees"),  # its whole discipline is known, and improbable
    ],
)
def test_a_code_is_only_disputed_if_the_model_has_seen_enough_of_it(code, examples, verdict):
    found = answer(TREE, SURE_OF_A1, declared=[code], examples=examples)
    assert (found["declared"][0]["verdict"], found["needs_review"]) == (verdict, True)


def test_a_second_code_is_no_rival_of_the_first():
    found = answer(TREE, SURE_OF_A1, declared=["A1", "A2", "B1"])
    assert [check["verdict"] for check in found["declared"]] == ["agrees", "plausible", "disagrees"]


def test_review_priority_is_the_chance_that_the_declared_code_is_wrong():
    priorities = [
        answer(TREE, SPLIT_VOTE, declared=[code])["review_priority"] for code in ("B1", "A1", "A3", "Z")
    ]
    assert priorities == sorted(priorities) and priorities[-1] == 1
    # A quarter of the codes are A3. Half of the mistakes are a sibling's, and those have 0.42 here.
    as_mistake = 0.25 * (0.5 + 0.5 * 0.42 / 0.5)
    assert priorities[2] == pytest.approx(0.1 * as_mistake / (0.1 * as_mistake + 0.9 * 0.02), abs=1e-4)
    assert answer(TREE, SPLIT_VOTE)["review_priority"] == 1 - 0.38


def test_the_undeclared_discipline_follows_the_text_and_what_goes_with_the_declared_code():
    taxonomy, together = tree("A", "B", "C", "A1", "A2", "B1", "C1"), np.zeros((7, 3))
    together[[0, 3, 4]] = [[200, 40, 40], [100, 40, 0], [100, 0, 40]]  # A1 goes with B, and A2 with C
    torn = [0.9, 0.3, 0.3, 0.45, 0.45, 0.3, 0.3, 0, 0, 0]
    found = [answer(taxonomy, torn, 0.7, declared=[code], together=together) for code in ("A1", "A2")]
    assert [own["undeclared_path"]["code"] for own in found] == ["B1", "C1"]
    assert found[0]["review_reasons"] == ["undeclared_discipline"]
    assert found[0]["paths"] == found[1]["paths"]
    plain = answer(taxonomy, [0.9, 0.01, 0.01, 0.45, 0.45, 0.01, 0.01, 0, 0, 0], 0.02, declared=["A1"])
    assert plain["undeclared_probability"] < 0.02 < 0.3 < found[0]["undeclared_probability"]
    assert not plain["needs_review"]
    everything = answer(taxonomy, torn, 0.7, declared=["A1", "B", "C1"])
    assert (everything["undeclared_path"], everything["undeclared_probability"]) == (None, 0)


@QUICK
@given(st.integers(0, 2**31), st.integers(1, 300), st.integers(1, 60))
def test_tied_endings_come_in_the_order_of_the_tree_however_many_are_asked_for(seed, width, count):
    endings = np.random.default_rng(seed).choice(np.float32([0, 1e-30, 3e-8, 0.3, 1]), (3, width))
    expected = [sorted(range(width), key=lambda end: (-row[end], end))[:count] for row in endings]
    assert likeliest(endings, count).tolist() == expected
