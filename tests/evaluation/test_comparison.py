import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest

from grantpath.errors import InputError
from grantpath.taxonomy import Node, Taxonomy
from grantpath_training.evaluation.comparison import compare, intervals, mcnemar


def test_the_interval_of_accuracy_is_as_wide_as_theory_says(noisy):
    accuracy = intervals(noisy(0.6), resamples=500)["accuracy"]
    half = 1.96 * np.sqrt(accuracy["value"] * (1 - accuracy["value"]) / 400)
    assert accuracy["low"] == approx(accuracy["value"] - half, abs=0.01)
    assert accuracy["high"] == approx(accuracy["value"] + half, abs=0.01)


def test_the_seed_decides_the_intervals(noisy):
    first, again, other = (intervals(noisy(0.6), resamples=20, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_an_undefined_score_has_no_interval(noisy):
    assert intervals(noisy(0.6, most_paths=1), resamples=20)["ir_f1"] is None


def test_a_better_model_is_told_from_an_equal_one(noisy):
    better = compare(noisy(0.8), noisy(0.5, seed=2), resamples=200)
    assert better["differences"]["f1"]["low"] > 0
    assert better["mcnemar"]["only_first"] > better["mcnemar"]["only_second"]
    assert better["mcnemar"]["p_value"] < 0.001
    equal = compare(noisy(0.5), noisy(0.5, seed=2), resamples=200)["differences"]["f1"]
    assert equal["low"] < 0 < equal["high"]


def test_differences_are_paired(noisy):
    same = compare(noisy(0.5), noisy(0.5), resamples=20)
    assert same["differences"]["f1"] == {"value": 0, "low": 0, "high": 0}
    assert same["mcnemar"]["p_value"] == 1


def test_trees_may_differ_where_the_true_paths_do_not(outcomes_from, tree):
    row = ("B1", "B1", 0.9, 0.1, False)
    grown = Taxonomy([Node("N", "新学科"), *tree.nodes])
    found = compare(outcomes_from(row), outcomes_from(row, tree=grown), resamples=5)
    assert found["differences"]["f1"]["value"] == 0
    moved = Taxonomy([Node("N", "新学科"), Node("B1", "学科B1", "N")])
    with pytest.raises(InputError, match="cannot be compared"):
        compare(outcomes_from(row), outcomes_from(row, tree=moved))


@pytest.mark.parametrize(("only_first", "only_second"), [(0, 5), (9, 2), (7, 7), (5100, 4900)])
def test_mcnemar_equals_the_binomial_test(only_first, only_second):
    sizes = [only_first, only_second, 30, 10]
    found = mcnemar(
        np.repeat([True, False, True, False], sizes), np.repeat([False, True, True, False], sizes)
    )
    assert (found["only_first"], found["only_second"]) == (only_first, only_second)
    assert found["p_value"] == approx(binomtest(only_first, only_first + only_second).pvalue)
