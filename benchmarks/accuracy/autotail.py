"""What each part of AutoTail-BSFGM is worth."""

import numpy as np

from benchmarks.accuracy.lab import Lab, percent
from benchmarks.accuracy.tipin import SEEDS
from benchmarks.pages import table
from grantpath_training.evaluation.comparison import mcnemar

PARTS = ("tail_prior", "balanced_softmax", "fgm")
AUTOTAIL_VARIANTS = {
    "None": (),
    "Tail prior": PARTS[:1],
    "Balanced Softmax": PARTS[1:2],
    "FGM": PARTS[2:],
    "All three": PARTS,
}
CLASS_SCORES = ("accuracy", "balanced_accuracy", "head_accuracy", "middle_accuracy", "tail_accuracy")
CLASS_HEADER = ["Accuracy", "Balanced", "Head", "Middle", "Tail"]


def autotail(lab: Lab) -> str:
    rows: list[list[object]] = []
    for name, parts in AUTOTAIL_VARIANTS.items():
        models = [lab.model("csl-titles", seed=seed, **dict.fromkeys(parts, True)) for seed in SEEDS]
        scores = [lab.scores(model, "csl-titles") for model in models]
        runs = np.array([[own[key] for key in CLASS_SCORES] for own in scores])
        on_dev = np.mean([model.card["dev_scores"]["accuracy"] for model in models])
        shown = [f"{percent(own.mean())} ± {percent(own.std(ddof=1))}" for own in runs.T]
        rows.append([name, percent(float(on_dev)), *shown])
    return table(["Parts", "Accuracy on dev", *CLASS_HEADER], rows)


def pretrained(lab: Lab) -> str:
    models = {
        name: lab.model("csl-titles", recipe="pretrained", **dict.fromkeys(PARTS, is_on))
        for name, is_on in (("With AutoTail-BSFGM", True), ("Without", False))
    }
    rows: list[list[object]] = []
    for name, predictor in models.items():
        own = lab.scores(predictor, "csl-titles")
        rows.append(
            [
                name,
                percent(predictor.card["dev_scores"]["accuracy"]),
                *(percent(own[k]) for k in CLASS_SCORES),
            ]
        )
    test = mcnemar(*(lab.outcomes(predictor, "csl-titles").correct for predictor in models.values()))
    return table(["bert-base-chinese", "Accuracy on dev", *CLASS_HEADER], rows) + (
        f"\n\n{test['only_first']} titles are right only with it, and {test['only_second']} only without: "
        f"exact McNemar p = {test['p_value']:.2f}."
    )


TABLES = [autotail, pretrained]
