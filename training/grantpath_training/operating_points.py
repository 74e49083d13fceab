"""Chooses every threshold on dev, from the exported graph's own probabilities."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from grantpath.decoding import PathChooser
from grantpath.experience import Experience
from grantpath.scoring import Scores
from grantpath.text_quality import assess, temper
from grantpath.thresholds import NEVER, Thresholds, UndeclaredWeights
from grantpath.undeclared import UndeclaredFinder
from grantpath_training.calibrating import minimize, shift_to_mean
from grantpath_training.calibration_set import CalibrationSet
from grantpath_training.corpus import Corpus

PASSED_ACCURACY = 0.9
TRUE_CODES_DOUBTED = 0.05
_FURTHER_PATHS = (NEVER, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25)
_QUANTILES = np.linspace(0, 1, 501)
_PULL_TO_DEFAULT = 5.0


def unmeasured_thresholds(held_out: CalibrationSet, can_stop: list[bool]) -> Thresholds:
    """Those of a model without a dev set: it flags nothing, disputes nothing and passes nothing."""
    return Thresholds(
        flag_level=held_out.dev.flag_level,
        can_stop=can_stop,
        flag=NEVER,
        further_paths=[NEVER] * len(can_stop),
        review=NEVER,
        disagree=0,
        unusual=0,
        unfamiliar=0,
        flag_quantiles=[],
        interdisciplinary_quantiles=[],
        interdisciplinary_share=held_out.interdisciplinary_share,
        undeclared=UndeclaredWeights(),
    )


def choose_thresholds(
    held_out: CalibrationSet, scores: Scores, experience: Experience, thresholds: Thresholds
) -> Thresholds:
    """Each step starts from the thresholds before it. The scores are those of held_out.corpus."""
    dev = held_out.dev
    on_dev = scores.first(len(dev))
    rare, usual = np.quantile(on_dev.familiarity, [0.02, 0.5]).tolist()
    thresholds = _with(thresholds, unusual=min(rare, 0.7 * usual), unfamiliar=min(0.5 * rare, 0.3 * usual))
    qualities = assess(held_out.corpus.texts, scores, thresholds)
    temper(scores, qualities, experience.prior)

    _, endings = PathChooser(dev.slots, thresholds).split(scores.slots)
    right = np.array(
        [first in ends for first, ends in zip(endings.argmax(1), held_out.corpus.ends, strict=True)]
    )
    may_pass = np.array([quality.is_sound for quality in qualities])
    first_codes = on_dev.slots[np.arange(len(dev)), [ends[0] for ends in dev.ends]]
    thresholds = _with(
        thresholds,
        review=review_threshold(endings.max(1)[may_pass], right[may_pass]),
        disagree=min(float(np.quantile(first_codes, TRUE_CODES_DOUBTED)), 0.1),
    )
    thresholds = _with_flag(thresholds, held_out, on_dev)
    thresholds = _with_further_paths(thresholds, dev, on_dev)
    return _with_undeclared(thresholds, held_out, on_dev, experience)


def _with(thresholds: Thresholds, **changes: object) -> Thresholds:
    return thresholds.model_copy(update=changes)


def _paths(dev: Corpus, scores: Scores, thresholds: Thresholds) -> list[list[int]]:
    chooser = PathChooser(dev.slots, thresholds)
    return chooser.paths(*chooser.split(scores.slots), scores.flags)


def _with_flag(thresholds: Thresholds, held_out: CalibrationSet, scores: Scores) -> Thresholds:
    """It flags as many proposals as are interdisciplinary, so that the IR rate can be read as it stands."""
    dev, spans = held_out.dev, PathChooser(held_out.dev.slots, thresholds).spans_disciplines
    # Without a second path that is worth showing, a proposal is not flagged at any threshold.
    flags = scores.flags * np.array(
        list(map(spans, _paths(dev, scores, _with(thresholds, flag=0)))), np.float64
    )
    measured = flags[dev.flag_is_known] if held_out.has_real_flags else flags
    return _with(
        thresholds,
        flag=float(np.quantile(measured, 1 - held_out.interdisciplinary_share)),
        flag_quantiles=np.quantile(measured, _QUANTILES).tolist(),
        interdisciplinary_quantiles=np.quantile(flags[dev.flags], _QUANTILES).tolist()
        if held_out.has_real_flags
        else [],
    )


def _with_further_paths(thresholds: Thresholds, dev: Corpus, scores: Scores) -> Thresholds:
    label_set = dev.slots.taxonomy.label_set
    true_sets = list(map(label_set, dev.ends))

    def f1(candidate: Thresholds) -> float:
        sets = list(zip(map(label_set, _paths(dev, scores, candidate)), true_sets, strict=True))
        return 2 * sum(len(found & true) for found, true in sets) / sum(len(a) + len(b) for a, b in sets)

    thresholds = _with(thresholds, further_paths=[0.5] * len(thresholds.further_paths))
    for level in reversed(range(len(thresholds.further_paths))):
        now = thresholds.further_paths
        options = [[*now[:level], at, *now[level + 1 :]] for at in _FURTHER_PATHS]  # the strictest wins ties
        thresholds = max((_with(thresholds, further_paths=option) for option in options), key=f1)
    return thresholds


def _with_undeclared(
    thresholds: Thresholds, held_out: CalibrationSet, scores: Scores, experience: Experience
) -> Thresholds:
    """As if each dev row had declared its first code, and an interdisciplinary one also two disciplines."""
    dev = held_out.dev
    taxonomy, level = dev.slots.taxonomy, dev.flag_level
    finder = UndeclaredFinder(taxonomy, experience, thresholds)
    rows, truth = [], []
    for row in np.flatnonzero(dev.flag_is_known | (not held_out.has_real_flags)):
        first, *others = dev.ends[row]
        elsewhere = [end for end in others if len(taxonomy.disciplines([first, end], level)) > 1]
        for declared in [[first], [first, *elsewhere[:1]]][: 1 + bool(elsewhere)]:
            candidates, own = finder.features(declared, scores.slots[row], scores.flags[row])
            rows.append(own)
            truth += [candidate in dev.disciplines[row] for candidate in candidates]
    if not truth:
        return thresholds
    features, default = (
        torch.from_numpy(np.vstack(rows)),
        torch.tensor(UndeclaredWeights(), dtype=torch.float64),
    )
    weights = default.clone()
    if held_out.has_real_flags:
        targets = torch.tensor(truth, dtype=torch.float64)

        def loss() -> torch.Tensor:
            misfit = binary_cross_entropy_with_logits(features @ weights, targets, reduction="sum")
            return misfit + _PULL_TO_DEFAULT * (weights - default).square().sum()

        minimize(loss, [weights.requires_grad_()])
    else:
        expected = held_out.interdisciplinary_share * len(dev) / len(features)
        weights[-1] += shift_to_mean((features @ default).numpy(), min(expected, 0.5))
    return _with(thresholds, undeclared=UndeclaredWeights(*weights.tolist()))


def review_threshold(chances: NDArray[np.float32], right: NDArray[np.bool_]) -> float:
    """The lowest at which the passed rows are right often enough. That is judged half by the
    facts and half by the calibrated probabilities, so that no lucky or unlucky streak on dev sets it."""
    order = np.argsort(-chances, kind="stable")
    passed = np.arange(1, len(order) + 1)
    accuracy = (right[order].cumsum() + chances[order].cumsum(dtype=np.float64)) / passed / 2
    good = np.flatnonzero(accuracy >= PASSED_ACCURACY)
    return float(chances[order[good[-1]]]) if len(good) else NEVER
