"""What each part of the two papers is worth on these corpora."""

from typing import Any

import numpy as np

from benchmarks.accuracy.corpora import FLAG_RATE, subset
from benchmarks.accuracy.lab import Lab, percent, table, with_interval
from grantpath_training.evaluation.comparison import mcnemar
from grantpath_training.evaluation.flag_trade import at_flag_rate
from grantpath_training.evaluation.scores import headline

SEEDS = (13, 42, 3407)
SMALL_TIPIN = {"recipe": "tipin", "width": 48, "layers": 1, "heads": 2, "epochs": 3, "learning_rate": 5e-3}
TIPIN_ROWS = 12_000
TIPIN_VARIANTS: dict[str, dict[str, Any]] = {
    "TIPIN: selective word-level MixUp": {},
    "Random partner": {"partner": "random"},
    "No interpolation": {"interpolation": "none"},
    "CutMix": {"interpolation": "cutmix"},
    "Manifold MixUp": {"interpolation": "manifold"},
    "Document-level MixUp": {"interpolation": "document"},
    "One flat text": {"flat_text": True},
    "Flat head": {"flat_head": True},
}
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


def tipin(lab: Lab) -> str:
    train, test = lab.rows("nsf", "train"), lab.rows("nsf", "test")
    sample = subset(train, np.random.default_rng(0).permutation(len(train.ends))[:TIPIN_ROWS].tolist())
    dev = lab.rows("nsf", "dev")
    dev = subset(dev, np.random.default_rng(0).permutation(len(dev.ends))[:2000].tolist())
    runs = {
        name: (f"tipin-{n}", SMALL_TIPIN | changes)
        for n, (name, changes) in enumerate(TIPIN_VARIANTS.items())
    }
    rows: list[list[object]] = []
    for name, (folder, settings) in (runs | {"`fast` on the same rows": ("tipin-fast", {})}).items():
        predictor = lab.model(folder, "nsf", sample, dev, **settings)
        outcomes = at_flag_rate(predictor, test.proposals, test.ends, FLAG_RATE)
        own = headline(outcomes)
        shown = [with_interval(outcomes, score) for score in ("f1", "ir_f1", "flag_ap")]
        rows.append([name, f"{predictor.card['dev_scores']['f1']:.3f}", *shown, percent(own["drop"])])
    return table(["Variant", "F1 on dev", "F1", "IR F1", "Flag AP", "Drop"], rows)


def autotail(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("csl", "csl-titles"):
        for name, parts in AUTOTAIL_VARIANTS.items():
            if corpus == "csl" and len(parts) == 1:
                continue  # single parts are tried on the titles, which are imbalanced enough to open the gate
            switches = {part: part in parts for part in PARTS}
            folder = "-".join((corpus, *parts))
            models = [lab.model(f"{folder}-{seed}", corpus, seed=seed, **switches) for seed in SEEDS]
            runs = np.array(
                [[own[key] for key in CLASS_SCORES] for own in (lab.scores(m, corpus) for m in models)]
            )
            on_dev = np.mean([model.card["dev_scores"]["accuracy"] for model in models])
            shown = [
                f"{percent(m)} ± {percent(s)}" for m, s in zip(runs.mean(0), runs.std(0, ddof=1), strict=True)
            ]
            rows.append([f"`{corpus}`", name, percent(float(on_dev)), *shown])
    return table(["Corpus", "Parts", "Accuracy on dev", *CLASS_HEADER], rows)


def pretrained(lab: Lab) -> str:
    models = {
        name: lab.model(folder, "csl-titles", recipe="pretrained", **dict.fromkeys(PARTS, on))
        for name, folder, on in (
            ("With AutoTail-BSFGM", "pretrained-autotail", True),
            ("Without", "pretrained-plain", False),
        )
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
