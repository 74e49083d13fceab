"""TIPIN's ablations on `ukri`, and the recipe beside `fast`."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.accuracy.lab import Lab, first_codes, percent
from benchmarks.pages import table
from grantpath import Predictor
from grantpath_training.evaluation.flag_trade import at_flag_rate
from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.scores import headline

SEEDS = (13, 42, 3407)
FLAG_RATE = 0.21  # the true one
INTERPOLATIONS: dict[str, dict[str, Any]] = {
    "TIPIN: selective word-level MixUp": {},
    "Random partner": {"partner": "random"},
    "No interpolation": {"interpolation": "none"},
}
OTHER_VARIANTS: dict[str, dict[str, Any]] = {
    "CutMix": {"interpolation": "cutmix"},
    "Manifold MixUp": {"interpolation": "manifold"},
    "Document-level MixUp": {"interpolation": "document"},
    "One flat text": {"flat_text": True},
    "Flat head": {"flat_head": True},
}
HEADER = ["Variant", "Own: F1", "IR F1", "Drop", "Flag rate", "At 21%: F1", "IR F1", "Drop", "Flag AP"]


def by_own_probabilities(lab: Lab, predictor: Predictor) -> Outcomes:
    """As in the paper: the first path, and every label that is likelier than not. The flag has no say."""
    test, taxonomy = lab.rows("ukri", "test"), predictor.taxonomy
    ends = []
    for answer in predictor.predict_many(own.model_copy(update={"top_k": 50}) for own in test.proposals):
        steps = [step for path in answer["paths"] + answer["alternatives"] for step in path["levels"]]
        likely = [*answer["paths"][:1], *(step for step in steps if step["probability"] >= 0.5)]
        ends.append(taxonomy.deepest([taxonomy.index[own["code"]] for own in likely]))
    return replace(lab.outcomes(predictor, "ukri"), predicted_ends=ends)


def _row(lab: Lab, name: str, models: list[Predictor]) -> list[object]:
    test, runs = lab.rows("ukri", "test"), []
    for model in models:
        own = headline(by_own_probabilities(lab, model))
        fixed = headline(at_flag_rate(model, test.proposals, test.ends, FLAG_RATE))
        runs.append(
            [own[key] for key in ("f1", "ir_f1", "drop", "flag_rate")]
            + [fixed[key] for key in ("f1", "ir_f1", "drop", "flag_ap")]
        )
    cells: list[object] = [name]
    for column, values in zip(HEADER[1:], np.array(runs).T, strict=True):
        spread = f" ± {values.std(ddof=1):.3f}" if len(values) > 1 else ""
        cells.append(
            percent(values.mean()) if column in ("Drop", "Flag rate") else f"{values.mean():.3f}{spread}"
        )
    return cells


def tipin_interpolation(lab: Lab) -> str:
    rows = [
        _row(lab, name, [lab.model("ukri", recipe="tipin", seed=seed, **changes) for seed in SEEDS])
        for name, changes in INTERPOLATIONS.items()
    ]
    return table(HEADER, [*rows, _row(lab, "`fast`", [lab.default("ukri")])])


def tipin_variants(lab: Lab) -> str:
    variants = OTHER_VARIANTS.items()
    return table(
        HEADER, [_row(lab, name, [lab.model("ukri", recipe="tipin", **own)]) for name, own in variants]
    )


def tipin_first_codes(lab: Lab) -> str:
    train, dev = (first_codes(lab.rows("ukri", part)) for part in ("train", "dev"))
    variants = {name: {"recipe": "tipin"} | own for name, own in INTERPOLATIONS.items()} | {"`fast`": {}}
    return table(
        HEADER, [_row(lab, name, [lab.model("ukri", train, dev, **own)]) for name, own in variants.items()]
    )


def tipin_recipe(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("ukri", "nssfc"):
        for recipe in ("fast", "tipin"):
            own = lab.scores(lab.model(corpus, recipe=recipe), corpus)
            accuracies = [percent(own[key]) for key in ("accuracy", "balanced_accuracy")]
            rows.append([f"`{corpus}`", f"`{recipe}`", f"{own['f1']:.3f}", *accuracies])
    return table(["Corpus", "Recipe", "F1", "Accuracy", "Balanced"], rows)


TABLES = [tipin_recipe, tipin_interpolation, tipin_variants, tipin_first_codes]
