"""The estimate of mistakes, on answers whose priorities are exactly right for one wrong code in ten."""

import numpy as np
import pytest

from grantpath.worklist import Worklist


def answer(priority, *probabilities, suggested="A"):
    declared = [{"code": "A", "probability": own} for own in probabilities]
    return {"review_priority": priority, "declared": declared, "paths": [{"levels": [{"code": suggested}]}]}


@pytest.mark.parametrize("codes", [1, 2])
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.25])
def test_the_estimate_follows_the_calls_own_rate_of_mistakes(rate, codes):
    random = np.random.default_rng(0)
    is_wrong = (random.random((10_000, codes)) < rate).any(1)
    evidence = np.exp(3 * random.normal(3 * is_wrong) - 4.5) * (1 / 0.9**codes - 1)
    worklist = Worklist(answer(odds / (1 + odds), *[0.5] * codes) for odds in evidence)
    [message] = worklist.estimate(400)
    assert message.params["of"] == pytest.approx(is_wrong.sum(), rel=0.1)
    assert message.params["caught"] == pytest.approx(is_wrong[worklist.order()[:400]].sum(), rel=0.1)


def test_rows_without_codes_are_told_apart_and_errors_use_no_time():
    worklist = Worklist([answer(0.6), answer(1, None), {"error": {}}, answer(0, 1), answer(0.5), answer(0.5)])
    assert worklist.order() == [2, 1, 0, 4, 5, 3]
    assert {one.code: one.params for one in worklist.estimate(2)} == {
        "worklist_declared": {"rows": 2, "caught": 1, "of": 1},
        "worklist_suggested": {"rows": 2, "caught": 1, "of": 2},
    }


def test_nothing_is_estimated_from_what_was_not_judged():
    unjudged = Worklist([answer(0.1, None), answer(0.1, None, suggested="B")])
    assert (unjudged.estimate()[0].code, unjudged.order()) == ("no_estimate", [1, 0])
    assert Worklist([answer(0.6)], is_calibrated=False).estimate()[0].code == "uncalibrated"
