import numpy as np
import pytest

from grantpath.taxonomy import Node, Taxonomy
from grantpath_training.evaluation.outcomes import Outcomes

CODES = ["A", "B", "C", "A1", "A2", "B1", "B2", "C1", "A11", "A12"]


@pytest.fixture
def tree():
    return Taxonomy(Node(code, f"学科{code}", code[:-1] or None) for code in CODES)


@pytest.fixture
def outcomes_from(tree):
    """Rows are (true codes, predicted codes, first probability, flag probability, needs review)."""

    def build(*rows, tree=tree):
        true, predicted, first, flag, review = zip(*rows, strict=True)
        ends = [[[tree.index[code] for code in row.split()] for row in side] for side in (true, predicted)]
        return Outcomes(tree, 1, *ends, np.array(first), np.array(flag), np.array(review))

    return build


@pytest.fixture
def worked(outcomes_from):
    return outcomes_from(
        ("A11", "A11", 0.95, 0.1, False),
        ("A12", "A11", 0.65, 0.2, False),
        ("A2 B1", "B1 A2", 0.62, 0.9, False),
        ("B2 C1", "B2", 1.0, 0.3, False),
        ("B", "C1 B1", 0.35, 0.6, True),
        ("C1", "", 0.0, 0.0, True),
    )


@pytest.fixture
def noisy(outcomes_from):
    """400 rows with the same truth each time, of which about `skill` are answered exactly."""

    def build(skill, seed=1, most_paths=2):
        def draw(random):
            leaves = ["A11", "A12", "A2", "B1", "B2", "C1"]
            return " ".join(random.choice(leaves, random.integers(most_paths) + 1, replace=False))

        truth, random = np.random.default_rng(0), np.random.default_rng(seed)
        rows = []
        for true in (draw(truth) for _ in range(400)):
            predicted = true if random.random() < skill else draw(random)
            rows.append((true, predicted, random.random(), round(random.random(), 1), random.random() < 0.2))
        return outcomes_from(*rows)

    return build
