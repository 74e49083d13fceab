import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

from grantpath_training.evaluation.scores import average_precision, headline, scores


def test_a_worked_example(worked):
    found = scores(worked)
    # Shared, predicted and true labels: 12, 16 and 17; on the two interdisciplinary rows: 6, 6 and 8.
    expected = {
        "rows": 6,
        "ir_rows": 2,
        "precision": 12 / 16,
        "recall": 12 / 17,
        "f1": 24 / 33,
        "ir_f1": 12 / 14,
        "nir_f1": 12 / 19,
        "drop": 1 - (12 / 14) / (24 / 33),
        "flag_rate": 2 / 6,
        "flag_precision": 1 / 2,
        "flag_recall": 1 / 2,
        "flag_f1": 1 / 2,
        "flag_ap": (1 + 2 / 3) / 2,
        "accuracy": 3 / 6,
        "balanced_accuracy": 4.5 / 7,
        "calibration_error": (abs(1.95 - 2) + abs(1.27 - 1) + 0.35) / 6,
        "passed_share": 4 / 6,
        "passed_accuracy": 3 / 4,
    }
    assert {name: found[name] for name in expected} == approx(expected)
    assert [level["f1"] for level in found["levels"]] == approx([12 / 15, 10 / 14, 2 / 4])
    assert found["levels"][2]["ir_f1"] is None


def test_thirds_rank_by_training_count_and_unseen_classes_join_the_tail(worked):
    found = scores(worked, {"A12": 90, "A11": 80, "B1": 7, "A2": 6, "B2": 2, "C1": 1})
    assert [found[f"{third}_accuracy"] for third in ("head", "middle", "tail")] == [1 / 2, 1, 2 / 4]


def test_undefined_scores_are_null(outcomes_from):
    found = scores(outcomes_from(("A11", "", 0.0, 0.0, True)))
    undefined = {"precision", "ir_f1", "drop", "flag_precision", "flag_recall", "flag_f1", "flag_ap"}
    undefined |= {"passed_accuracy", "head_accuracy", "middle_accuracy", "tail_accuracy"}
    assert {name for name, score in found.items() if score is None} == undefined
    assert json.loads(json.dumps(found, allow_nan=False)) == found


def test_the_flag_level_decides_what_is_interdisciplinary(outcomes_from):
    outcomes = outcomes_from(("A11 A2", "A11 A12", 0.5, 0.5, False))
    assert scores(outcomes)["ir_rows"] == 0
    deeper = scores(replace(outcomes, flag_level=2))
    assert (deeper["ir_rows"], deeper["flag_rate"]) == (1, 0)


@pytest.mark.parametrize("average", ["micro", "macro"])
def test_label_scores_equal_scikit_learns(noisy, tree, average):
    outcomes = noisy(0.5)
    true, predicted = (
        np.array([[node in tree.label_set(ends) for node in range(len(tree))] for ends in side])
        for side in (outcomes.true_ends, outcomes.predicted_ends)
    )
    found, prefix = scores(outcomes), "macro_" * (average == "macro")
    for part, nodes in zip([found, *found["levels"]], [slice(None), *tree.level_slices], strict=True):
        theirs = metrics.precision_recall_fscore_support(true[:, nodes], predicted[:, nodes], average=average)
        assert [part[prefix + name] for name in ("precision", "recall", "f1")] == approx(theirs[:3])


def test_accuracies_equal_scikit_learns_on_single_labels(noisy):
    outcomes = noisy(0.5, most_paths=1)
    found, true, predicted = scores(outcomes), np.ravel(outcomes.true_ends), np.ravel(outcomes.predicted_ends)
    assert found["accuracy"] == approx(metrics.accuracy_score(true, predicted))
    assert found["balanced_accuracy"] == approx(metrics.balanced_accuracy_score(true, predicted))


def test_average_precision_equals_scikit_learns_with_ties(noisy):
    outcomes = noisy(0.5)
    ranking = outcomes.interdisciplinary, outcomes.flag_probability
    assert average_precision(*ranking) == approx(metrics.average_precision_score(*ranking))


def test_weights_are_the_same_as_repeated_rows(outcomes_from):
    first, second = ("A11 B1", "A11 C1", 0.8, 0.7, False), ("A2", "B2", 0.4, 0.8, True)
    left_out = ("C1", "C1", 0.9, 0.9, False)
    weighted = headline(outcomes_from(first, second, left_out), np.array([2.0, 1.0, 0.0]))
    assert weighted == approx(headline(outcomes_from(first, first, second)))
