"""The default recipe on every corpus, beside the baseline."""

from benchmarks.accuracy.lab import Lab, decimal, percent, with_interval
from benchmarks.accuracy.svm import svm_outcomes
from benchmarks.pages import table
from grantpath import Predictor
from grantpath_training.evaluation.scores import headline

CORPORA = ("csl", "csl-titles", "nssfc", "nsfc-life", "chinaxiv", "nsf", "ukri", "cordis")


def corpora(lab: Lab) -> str:
    rows: list[list[object]] = []
    models = [(f"`{corpus}`", corpus, lab.default(corpus)) for corpus in CORPORA]
    for name, corpus, predictor in [("`csl`, the starter", "csl", Predictor("csl")), *models]:
        outcomes = lab.outcomes(predictor, corpus)
        ours, svm = headline(outcomes), headline(svm_outcomes(lab, corpus)(None))
        rows.append(
            [
                name,
                with_interval(outcomes, "accuracy", percent),
                percent(svm["accuracy"]),
                decimal(ours["f1"]),
                decimal(svm["f1"]),
                percent(ours["flag_rate"]),
                decimal(ours["calibration_error"]),
                percent(ours["passed_share"]),
                percent(ours["passed_accuracy"]),
            ]
        )
    header = ["Corpus", "Accuracy", "SVM", "F1", "SVM", "Flag rate", "Calibration error"]
    return table([*header, "Passed without review", "Right when passed"], rows)


TABLES = [corpora]
