"""The default recipe on every corpus, beside the baseline."""

from pathlib import Path

import numpy as np

from benchmarks.accuracy.lab import Lab, decimal, percent, table, with_interval
from benchmarks.accuracy.svm import svm_outcomes
from grantpath import Proposal
from grantpath.files.labelled import Labelled
from grantpath.proposals import FIELDS
from grantpath.slots import Slots
from grantpath_training.corpus import Corpus
from grantpath_training.evaluation.flag_trade import at_flag_rate
from grantpath_training.evaluation.outcomes import Outcomes, outcomes_of
from grantpath_training.evaluation.report import fairness_svg
from grantpath_training.evaluation.scores import headline
from grantpath_training.mixtures import mixtures_of

FLAG_RATE = 0.06
PLOT = Path(__file__).parents[2] / "docs/images/fairness.svg"


def corpora(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("csl", "csl-titles", "nsfc-life", "nsf", "cordis"):
        outcomes = lab.outcomes(lab.default(corpus), corpus)
        ours = headline(outcomes)
        svm = headline(svm_outcomes(lab, corpus)(None))
        rows.append(
            [
                f"`{corpus}`",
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


def subset(rows: Labelled, kept: list[int]) -> Labelled:
    return Labelled([rows.proposals[row] for row in kept], [rows.ends[row] for row in kept], [])


def fairness(lab: Lab) -> str:
    test, predictor, svm = lab.rows("nsf", "test"), lab.default("nsf"), svm_outcomes(lab, "nsf")

    def single_discipline(part: str) -> Labelled:
        rows, disciplines = lab.rows("nsf", part), lab.taxonomy("nsf").disciplines
        return subset(rows, [row for row, ends in enumerate(rows.ends) if len(disciplines(ends, 1)) == 1])

    blind = lab.model("nsf-without-ir", "nsf", single_discipline("train"), single_discipline("dev"))
    compared: dict[str, Outcomes] = {
        "`fast`, as shipped": lab.outcomes(predictor, "nsf"),
        "`fast`, at a 6% flag rate": at_flag_rate(predictor, test.proposals, test.ends, FLAG_RATE),
        "`fast` that saw no interdisciplinary row, at 6%": at_flag_rate(
            blind, test.proposals, test.ends, FLAG_RATE
        ),
        "SVM, tuned for F1": svm(None),
        "SVM, at 6%": svm(FLAG_RATE),
    }
    beside = {"Interdisciplinary, linear SVM": compared["SVM, tuned for F1"]}
    PLOT.write_text(fairness_svg(compared["`fast`, as shipped"], "en", beside=beside), "utf-8")
    rows: list[list[object]] = []
    for name, outcomes in compared.items():
        own, precision = headline(outcomes), with_interval(outcomes, "flag_ap")
        shares = [percent(own[score]) for score in ("drop", "flag_rate", "flag_recall")]
        rows.append(
            [name, decimal(own["f1"]), decimal(own["ir_f1"]), *shares, decimal(own["flag_f1"]), precision]
        )
    return table(["Model", "F1", "IR F1", "Drop", "Flag rate", "Flag recall", "Flag F1", "Flag AP"], rows)


def mixtures(lab: Lab) -> str:
    test, predictor = lab.rows("csl", "test"), lab.default("csl")
    papers = Corpus(Slots(predictor.taxonomy), 1, [proposal.texts for proposal in test.proposals], test.ends)
    mixed = mixtures_of(papers, 2000, np.random.default_rng(0))
    proposals = [Proposal.model_validate(dict(zip(FIELDS, texts, strict=True))) for texts in mixed.texts]
    outcomes = outcomes_of(predictor, proposals, mixed.ends)
    pairs = list(zip(outcomes.predicted_ends, mixed.ends, strict=True))
    disciplines = predictor.taxonomy.disciplines
    shares = {
        "Single papers flagged": lab.outcomes(predictor, "csl").flagged,
        "Mixtures flagged": outcomes.flagged,
        "Mixtures with both top-level disciplines named": [
            disciplines(t, 1) <= disciplines(p, 1) for p, t in pairs
        ],
        "Mixtures with both whole paths named": [set(true) <= set(found) for found, true in pairs],
    }
    return table(
        ["Of `csl` test", "%"], [[name, percent(float(np.mean(hits)))] for name, hits in shares.items()]
    )
