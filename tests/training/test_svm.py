from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from grantpath_training.encoders.ngrams.svm import Solver


def scikit_learn_weights(features, signs, cost):
    """Our bias is fixed at -1. Two very heavy rows, whose losses balance there, hold scikit-learn's to it."""
    rows = sparse.block_array(
        [[features, np.ones((len(signs), 1))], [None, np.array([[0.5], [1]])]], format="csr"
    )
    machine = LinearSVC(C=cost, fit_intercept=False, dual=False, tol=1e-14, max_iter=10_000)
    machine.fit(sparse.csr_matrix(rows.toarray()), [*signs, -1, 1], [*np.ones(len(signs)), 8e6, 1e6])
    assert machine.coef_[0, -1] == pytest.approx(-1, abs=1e-3)
    return machine.coef_[0, :-1]


def test_the_solver_finds_the_weights_that_scikit_learn_does():
    rng = np.random.default_rng(0)
    features = sparse.csr_array(normalize(sparse.random(600, 200, 0.05, "csr", np.float32, rng)))
    signs = np.where(features @ rng.normal(size=(200, 3)) + rng.normal(size=(600, 3)) / 2 > 0.8, 1, -1)
    signs[::3, 2] = 0  # held out
    with ThreadPoolExecutor(2) as pool:
        solver = Solver(features, pool)
    weights = solver.solve(torch.from_numpy(signs), cost=2, epochs=60).numpy()
    for column, own in enumerate(signs.T):
        expected = scikit_learn_weights(features[own != 0], own[own != 0], 2)
        np.testing.assert_allclose(weights[:, column], expected[solver.features], atol=0.02)


def test_totals_add_up_each_columns_rows_over_the_features_that_occur():
    features = sparse.csr_array(np.array([[1, 0, 2], [0, 0, 4], [8, 0, 0]], np.float32))
    with ThreadPoolExecutor(1) as pool:
        solver = Solver(features, pool)
    assert solver.features.tolist() == [0, 2]
    assert solver.totals(np.array([[True, False], [True, False], [False, True]])).tolist() == [[1, 8], [6, 0]]
