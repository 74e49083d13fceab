"""What a programme officer relies on: verdicts, `within`, the worklist, evidence and suspect rows."""

from collections import Counter
from functools import cache

import numpy as np

from benchmarks.accuracy.lab import Lab, percent
from benchmarks.pages import table
from grantpath import Predictor
from grantpath.answers import Answer
from grantpath.files.labelled import Labelled
from grantpath.segmenting import Segmenter, Span
from grantpath.terms import TermFinder
from grantpath_training.evaluation.declared import Catches
from grantpath_training.evaluation.mistakes import declare_with_mistakes

VERDICTS = ("agrees", "plausible", "disagrees", "cannot_judge")


def _answers(predictor: Predictor, rows: Labelled, field: str, nodes: list[list[int]]) -> list[Answer]:
    """Each proposal with these nodes as its declared codes, or as its `within`."""
    return predictor.predict_many(
        proposal.model_copy(update={field: [predictor.taxonomy.codes[node] for node in own]})
        for proposal, own in zip(rows.proposals, nodes, strict=True)
    )


def _share(answers: list[Answer], reason: str | None = None) -> str:
    return percent(
        np.mean([reason in own["review_reasons"] if reason else own["needs_review"] for own in answers])
    )


def declared(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("csl", "ukri"):
        test, predictor, rng = lab.rows(corpus, "test"), lab.default(corpus), np.random.default_rng(0)
        taxonomy = predictor.taxonomy
        leaves = np.flatnonzero(taxonomy.is_leaf)

        def wrong(ends: list[int], among: np.ndarray, rng: np.random.Generator = rng) -> list[int]:
            others = np.setdiff1d(among, ends)
            return [rng.choice(others)] if len(others) else []

        families = [leaves[taxonomy.parents[leaves] == taxonomy.parents[ends[0]]] for ends in test.ends]
        elsewhere = [
            [end for end in ends if len(taxonomy.disciplines([ends[0], end], 1)) > 1] for ends in test.ends
        ]
        firsts = {
            "The true code": [ends[:1] for ends in test.ends],
            "A random other code": [wrong(ends, leaves) for ends in test.ends],
            "A sibling of the true code": list(map(wrong, test.ends, families)),
        }
        seconds = {
            "True second codes": [ends[1:] for ends in test.ends],
            "Those in another discipline": elsewhere,
            "A random second code": [wrong(ends, leaves) for ends in test.ends],
        }
        for name, judged in (firsts | seconds).items():
            before = [ends[: name in seconds] for ends in test.ends]
            answers = _answers(predictor, test, "declared_codes", list(map(list.__add__, before, judged)))
            counts = Counter(
                check["verdict"] for own in answers for check in own["declared"][name in seconds :]
            )
            if counts:
                rows.append(
                    [f"`{corpus}`", name, *(percent(counts[kind] / counts.total()) for kind in VERDICTS)]
                )
    return table(["Corpus", "Declared", *(f"`{kind}`" for kind in VERDICTS)], rows)


def within(lab: Lab) -> str:
    rows: list[list[object]] = []
    for starter in ("csl", "nsf"):
        test, predictor, rng = lab.rows(starter, "test"), Predictor(starter), np.random.default_rng(0)
        taxonomy = predictor.taxonomy
        for level in (1, 2):
            nodes = np.flatnonzero(taxonomy.levels == level)
            right = [[taxonomy.paths[ends[0]][:level][-1]] for ends in test.ends]
            wrong = [[rng.choice(np.setdiff1d(nodes, list(taxonomy.label_set(ends))))] for ends in test.ends]
            inside, outside = (_answers(predictor, test, "within", own) for own in (right, wrong))
            shares = [_share(outside), _share(outside, "outside_scope"), _share(inside, "outside_scope")]
            rows.append([f"`{starter}`", level, *shares])
    return table(
        ["Starter", "Level", "Wrong: review", "Wrong: `outside_scope`", "Right: `outside_scope`"], rows
    )


def evidence(lab: Lab) -> str:
    rows: list[list[object]] = []
    for starter in ("csl", "nsf"):
        predictor, rng = Predictor(starter), np.random.default_rng(0)
        falls = [
            _falls(predictor, own.abstract or "", rng) for own in lab.rows(starter, "test").proposals[:500]
        ]
        strongest, random = np.mean([fall for fall in falls if fall], axis=0)
        rows.append([f"`{starter}`", f"{strongest:.3f}", f"{random:.3f}", f"{strongest / random:.0f} ×"])
    explained = lab.default("nsfc-life").predict_many(
        own.model_copy(update={"explain": True}) for own in lab.rows("nsfc-life", "test").proposals
    )
    terms = Counter(
        found["word"] for own in explained for path in own["paths"][:1] for found in path["evidence"]
    )
    header = ["Starter", "Fall without the five strongest terms", "Without five random words", "Ratio"]
    commonest = ", ".join(term for term, _ in terms.most_common(10))
    return f"{table(header, rows)}\n\nThe ten commonest terms on `nsfc-life` are {commonest}."


def _falls(predictor: Predictor, text: str, rng: np.random.Generator) -> list[float]:
    """Without the strongest terms, and without random words: the mean of five draws."""
    spans = Segmenter().spans(text)
    words = sorted({text[start:end].lower() for start, end in spans})
    paths = predictor.predict({"abstract": text, "explain": True})["paths"] if len(words) > 10 else []
    if not paths:
        return []

    def fall(units: list[Span], deleted: set[str]) -> float:
        rest = text
        for start, end in reversed(units):
            rest = rest[:start] + rest[end:] if text[start:end].lower() in deleted else rest
        answer = predictor.predict({"abstract": rest, "top_k": 50})
        chances = {path["code"]: path["probability"] for path in answer["paths"] + answer["alternatives"]}
        return paths[0]["probability"] - chances.get(paths[0]["code"], 0)

    strongest = {found["word"].lower() for found in paths[0]["evidence"][:5]}
    random = [fall(spans, set(rng.choice(words, 5, False))) for _ in range(5)]
    return [fall(_term_finder(predictor)(text), strongest), float(np.mean(random))]


@cache
def _term_finder(predictor: Predictor) -> TermFinder:
    return TermFinder(predictor.taxonomy)


def worklist(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("csl", "nsfc-life", "nsf", "ukri"):
        test = lab.rows(corpus, "test")
        runs = [
            Catches.simulated(lab.default(corpus), test.proposals, test.ends, seed=seed) for seed in range(5)
        ]
        shares = np.mean(
            [[own.caught(0.2), own.needs_review.mean(), own.caught_by_review] for own in runs], axis=0
        )
        rows.append([f"`{corpus}`", *map(percent, shares)])
    return table(
        ["Corpus", "Wrong codes in the first fifth", "Sent to review", "Wrong codes caught there"], rows
    )


def suspects(lab: Lab) -> str:
    train = lab.rows("ukri", "train")
    firsts = declare_with_mistakes(lab.taxonomy("ukri"), train.ends)
    is_wrong = np.array([first != own[0] for first, own in zip(firsts, train.ends, strict=True)])
    ends = [[first, *own[1:]] for first, own in zip(firsts, train.ends, strict=True)]
    ranked = lab.by_product(lab.model("ukri", Labelled(train.proposals, ends, [])), "suspects")
    shares = [is_wrong[ranked[: round(part * len(ranked))]].sum() / is_wrong.sum() for part in (0.1, 0.2)]
    return table(
        ["Wrong training codes in `ukri`", "In the most suspect tenth", "Fifth"],
        [[is_wrong.sum(), *map(percent, shares)]],
    )


TABLES = [declared, within, evidence, worklist, suspects]
