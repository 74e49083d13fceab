"""The scores. One that is undefined on the rows at hand is None."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grantpath_training.evaluation.outcomes import Flags, Floats, Outcomes

Score = float | None

CALIBRATION_BINS = 10
THIRDS = ("head", "middle", "tail")


def scores(outcomes: Outcomes, train_counts: Mapping[str, int] | None = None) -> dict[str, Any]:
    """Every score, ready for JSON. train_counts maps a code to the training paths that end there."""
    interdisciplinary = outcomes.interdisciplinary
    levels = [
        {"level": level + 1}
        | _label_scores(outcomes.label_counts[:, level], interdisciplinary, np.ones(len(outcomes)))
        | _macro_scores(outcomes, nodes)
        for level, nodes in enumerate(outcomes.taxonomy.level_slices)
    ]
    return {
        "rows": len(outcomes),
        "ir_rows": int(interdisciplinary.sum()),
        **headline(outcomes),
        **_macro_scores(outcomes, slice(None)),
        **_accuracy_by_thirds(outcomes, train_counts or {}),
        "levels": levels,
    }


def headline(outcomes: Outcomes, weights: Floats | None = None) -> dict[str, Score]:
    """The scores that get intervals. A bootstrap passes how often it drew each row as the weights."""
    weights = np.ones(len(outcomes)) if weights is None else weights
    rows, correct, passed = weights.sum(), outcomes.correct, ~outcomes.needs_review
    labels = _label_scores(outcomes.label_counts.sum(axis=1), outcomes.interdisciplinary, weights)
    f1, ir_f1 = labels["f1"], labels["ir_f1"]
    right, seen = _class_totals(outcomes, weights)
    _, promised, delivered = reliability(outcomes, weights)
    return {
        **labels,
        "drop": 1 - ir_f1 / f1 if f1 and ir_f1 is not None else None,
        "flag_rate": _ratio(_total(outcomes.flagged, weights), rows),
        **_flag_scores(outcomes, weights),
        "accuracy": _ratio(_total(correct, weights), rows),
        "balanced_accuracy": _mean(right[seen > 0] / seen[seen > 0]),
        "calibration_error": _ratio(np.abs(promised - delivered).sum(), rows),
        "passed_share": _ratio(_total(passed, weights), rows),
        "passed_accuracy": _ratio(_total(passed & correct, weights), _total(passed, weights)),
    }


def average_precision(truth: ArrayLike, score: ArrayLike, weights: Floats | None = None) -> Score:
    """The mean precision at the rank of each positive, where tied scores share their last rank."""
    positive = np.asarray(truth, dtype=bool)
    weights = np.ones(len(positive)) if weights is None else weights
    _, rank = np.unique(-np.asarray(score, dtype=np.float64), return_inverse=True)
    found, taken = np.bincount(rank, weights * positive), np.bincount(rank, weights).cumsum()
    precision = found.cumsum()[found > 0] / taken[found > 0]
    return _ratio(_total(precision, found[found > 0]), found.sum())


def reliability(outcomes: Outcomes, weights: Floats | None = None) -> Floats:
    """By bin of the first path's probability: the rows, their summed probability, and the right rows."""
    weights = np.ones(len(outcomes)) if weights is None else weights
    probability = outcomes.first_probability
    bins = np.minimum((probability * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    columns = (weights, weights * probability, weights * outcomes.correct)
    return np.array([np.bincount(bins, column, CALIBRATION_BINS) for column in columns], dtype=np.float64)


def _total(values: ArrayLike, weights: ArrayLike) -> Any:
    """values @ weights, without BLAS: on a busy machine its threads cost far more than they save here."""
    return np.einsum("...i,i", np.asarray(values), np.asarray(weights))


def _ratio(part: Any, whole: Any) -> Score:
    return float(part / whole) if whole else None


def _mean(values: Floats) -> Score:
    return _ratio(values.sum(), len(values))


def _micro(shared: float, predicted: float, true: float) -> dict[str, Score]:
    f1 = _ratio(2 * shared, predicted + true)
    return {"f1": f1, "precision": _ratio(shared, predicted), "recall": _ratio(shared, true)}


def _label_scores(counts: Floats, interdisciplinary: Flags, weights: Floats) -> dict[str, Score]:
    return _micro(*_total(counts, weights)) | {
        "ir_f1": _micro(*_total(counts, weights * interdisciplinary))["f1"],
        "nir_f1": _micro(*_total(counts, weights * ~interdisciplinary))["f1"],
    }


def _flag_scores(outcomes: Outcomes, weights: Floats) -> dict[str, Score]:
    truth, flagged = outcomes.interdisciplinary, outcomes.flagged
    found = _micro(*_total([truth & flagged, flagged, truth], weights))
    found["ap"] = average_precision(truth, outcomes.flag_probability, weights)
    # A file with no interdisciplinary row usually never recorded second codes, so it cannot judge the flag.
    judged = found["recall"] is not None
    return {f"flag_{name}": score if judged else None for name, score in found.items()}


def _macro_scores(outcomes: Outcomes, nodes: slice) -> dict[str, Score]:
    """Averaged over the nodes that are true or predicted at least once."""
    size = len(outcomes.taxonomy)
    counts = np.array([np.bincount(pairs.nodes, minlength=size)[nodes] for pairs in outcomes.labels])
    shared, predicted, true = counts[:, counts.any(axis=0)]
    return {
        "macro_f1": _mean(2 * shared / (predicted + true)),
        "macro_precision": _mean(shared / np.maximum(predicted, 1)),
        "macro_recall": _mean(shared / np.maximum(true, 1)),
    }


def _class_totals(outcomes: Outcomes, weights: Floats) -> Floats:
    """For each node, of the rows with a true path that ends there: the right ones, and all."""
    classes, size = outcomes.classes, len(outcomes.taxonomy)
    columns = (weights * outcomes.correct, weights)
    return np.array([np.bincount(classes.nodes, c[classes.rows], size) for c in columns], dtype=np.float64)


def _accuracy_by_thirds(outcomes: Outcomes, train_counts: Mapping[str, int]) -> dict[str, Score]:
    counts = np.array([train_counts.get(code, 0) for code in outcomes.taxonomy.codes])
    if not counts.any():
        return {f"{third}_accuracy": None for third in THIRDS}
    # The thirds depend on training alone, so they are the same on every file. Unseen classes join the tail.
    trained, unseen = np.split(np.argsort(-counts, kind="stable"), [np.count_nonzero(counts)])
    head, middle, tail = np.array_split(trained, 3)
    totals = _class_totals(outcomes, np.ones(len(outcomes)))
    groups = zip(THIRDS, (head, middle, np.concatenate([tail, unseen])), strict=True)
    return {f"{third}_accuracy": _ratio(*totals[:, nodes].sum(axis=1)) for third, nodes in groups}
