"""`hybrid` beside `fast`: with a whole history, with a short one, and with none."""

import numpy as np

from benchmarks.accuracy.curves import curves_svg
from benchmarks.accuracy.lab import Lab, decimal, percent, random_rows, subset, with_interval
from benchmarks.pages import DOCS, table
from grantpath import Predictor
from grantpath_training.evaluation.scores import headline

PLOT = DOCS / "images/history.svg"
ROWS = (0, 500, 2000)


def _row(lab: Lab, corpus: str, kind: str, predictor: Predictor) -> list[object]:
    outcomes = lab.outcomes(predictor, corpus)
    return [
        f"`{corpus}`",
        percent(lab.scores(lab.default(corpus), corpus)["accuracy"]),
        f"{predictor.card['settings']['encoder'].rpartition('/')[2]}, {kind}",
        with_interval(outcomes, "accuracy", percent),
        decimal(headline(outcomes)["calibration_error"]),
        f"{lab.by_product(predictor, 'seconds') / 60:.0f}",
    ]


HEADER = ["Corpus", "`fast`", "Encoder", "`hybrid`", "Calibration error", "Minutes of one core"]


def hybrid(lab: Lab) -> str:
    corpora = ("csl-titles", "nsfc-life", "csl", "nssfc", "ukri")
    return table(HEADER, [_row(lab, own, "frozen", lab.model(own, recipe="hybrid")) for own in corpora])


def hybrid_tuned(lab: Lab) -> str:
    return table(
        HEADER, [_row(lab, "csl-titles", "tuned", lab.model("csl-titles", recipe="hybrid", tune=True))]
    )


def history(lab: Lab) -> str:
    """A short history has a short dev set too: a quarter as many rows, and at least a hundred."""
    curves: dict[str, dict[str, dict[int, float]]] = {}
    rows: list[list[object]] = []
    for corpus in ("csl", "ukri"):
        train, dev = lab.rows(corpus, "train"), lab.rows(corpus, "dev")
        for recipe in ("fast", "hybrid"):
            models = {
                count: lab.model(
                    corpus,
                    random_rows(train, count),
                    random_rows(dev, max(count // 4, 100)) if count else None,
                    recipe=recipe,
                )
                for count in ROWS
                if count or recipe == "hybrid"
            }
            models[len(train.ends)] = lab.model(corpus, recipe=recipe)
            curve = {count: lab.scores(model, corpus)["accuracy"] for count, model in models.items()}
            curves.setdefault(corpus, {})[recipe] = curve
            rows.append(
                [f"`{corpus}`", f"`{recipe}`", *(percent(curve.get(n)) for n in (*ROWS, len(train.ends)))]
            )
    if lab.scored_on == "test":
        PLOT.write_text(curves_svg(curves), "utf-8")
    return table(["Corpus", "Recipe", "Names alone", *(f"{count:,} rows" for count in ROWS[1:]), "All"], rows)


def unseen(lab: Lab) -> str:
    train, dev, test = (lab.rows("nsfc-life", part) for part in ("train", "dev", "test"))
    counts = np.bincount([ends[0] for ends in train.ends])
    hidden = set(np.random.default_rng(0).choice(np.flatnonzero(counts >= 20), 10, replace=False).tolist())
    kept = [
        subset(part, (row for row, ends in enumerate(part.ends) if ends[0] not in hidden))
        for part in (train, dev)
    ]
    asked = subset(test, (row for row, ends in enumerate(test.ends) if ends[0] in hidden))
    rows: list[list[object]] = []
    for recipe in ("fast", "hybrid"):
        predictor = lab.model("nsfc-life", *kept, recipe=recipe)
        rankings = []
        for answer in predictor.predict_many(own.model_copy(update={"top_k": 10}) for own in asked.proposals):
            paths = sorted(answer["paths"] + answer["alternatives"], key=lambda path: -path["probability"])
            rankings.append([predictor.taxonomy.index[path["code"]] for path in paths])
        shares = [
            np.mean([ends[0] in ranking[:first] for ends, ranking in zip(asked.ends, rankings, strict=True)])
            for first in (1, 3, 10)
        ]
        rows.append([f"`{recipe}`", len(rankings), *map(percent, shares)])
    return table(
        ["Recipe", "Test rows of the ten codes", "First", "In the first three", "In the first ten"], rows
    )


TABLES = [hybrid, hybrid_tuned, history, unseen]
