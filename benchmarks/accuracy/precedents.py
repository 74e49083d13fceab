"""Precedents beside TF-IDF's nearest neighbours, near-copies, and the worklist's estimate of mistakes."""

import re

import numpy as np
import orjson
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.accuracy.lab import Lab, percent
from benchmarks.pages import table
from grantpath import Predictor, Proposal
from grantpath.archive import build_archive
from grantpath.files.calls.duplicates import Duplicates
from grantpath.files.checking import read_call
from grantpath.proposals import FIELDS
from grantpath_training.evaluation.declared import Catches

CORPORA = ("csl", "nsfc-life", "nsf", "ukri")
_ENGLISH = ("nsf", "ukri")
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?])\s+")
_SAMPLE = 1000


def precedents(lab: Lab) -> str:
    """The archive holds `train`. A resubmission is made of one of its rows, under a title from `dev`."""
    rows: list[list[object]] = []
    for corpus in CORPORA:
        train, test = lab.rows(corpus, "train"), lab.rows(corpus, "test")
        past = [own.model_copy(update={"id": row}) for row, own in enumerate(train.proposals)]
        build_archive(lab.default(corpus), past, folder := lab.work / "archives" / corpus)
        predictor = Predictor(lab.folder(lab.default(corpus)), archive=folder)
        again = _resubmissions(past, lab.rows(corpus, "dev").proposals)
        firsts = _nearest(predictor, again, 1)
        found = (
            np.mean([[own.id] == first for own, first in zip(again, firsts, strict=True)]) if again else None
        )
        shares = [
            sum(
                bool(set(train.ends[row]) & set(ends))
                for own, ends in zip(nearest, test.ends, strict=True)
                for row in own
            )
            / (5 * len(test.ends))
            for nearest in (
                _nearest(predictor, test.proposals, 5),
                _by_tfidf(past, test.proposals, corpus in _ENGLISH),
            )
        ]
        rows.append([f"`{corpus}`", f"{len(past):,}", percent(found), *map(percent, shares)])
    header = ["Corpus", "Archived", "A resubmission's original comes first", "Of five, with one of its codes"]
    return table([*header, "The same by TF-IDF"], rows)


def near_copies(lab: Lab) -> str:
    """`test` as one file: alone, and with edited copies of a tenth of its rows."""
    rows: list[list[object]] = []
    for corpus in CORPORA:
        proposals, random = lab.rows(corpus, "test").proposals, np.random.default_rng(0)
        plain = [own.model_dump(include=set(FIELDS)) for own in proposals]
        titles = [own.title for own in lab.rows(corpus, "dev").proposals]
        originals = plain[::10]
        copies = (
            [{name: _mistyped(text, random) for name, text in own.items()} for own in originals],
            [
                own | {"title": title, "abstract": _shuffled(own["abstract"], 0.9, random)}
                for own, title in zip(originals, titles, strict=False)
                if own["abstract"]
            ],
        )
        marked = [_marked(plain + own)[len(plain) :].mean() if own else None for own in copies]
        rows.append([f"`{corpus}`", percent(_marked(plain).mean()), *map(percent, marked)])
    header = ["Corpus", "Rows marked as they are", "Copies with 2% of the words or characters left out"]
    return table([*header, "With a new title and nine sentences in ten, shuffled"], rows)


def estimate(lab: Lab) -> str:
    """Simulated mistakes: how many there are, and in brackets how many staff are told to expect."""
    rows: list[list[object]] = []
    for corpus in CORPORA:
        test, predictor = lab.rows(corpus, "test"), lab.default(corpus)
        rows.append([f"`{corpus}`"])
        for rate in (0.02, 0.1, 0.25):
            found = Catches.simulated(predictor, test.proposals, test.ends, rate)
            parts = (slice(None), slice(len(test.ends) // 5))
            rows[-1] += [
                f"{found.is_wrong[part].sum():,} ({found.chances[part].sum():,.0f})" for part in parts
            ]
    return table(
        ["Corpus", *(name for rate in (2, 10, 25) for name in (f"{rate}% wrong", "In the first fifth"))], rows
    )


def _resubmissions(past: list[Proposal], others: list[Proposal]) -> list[Proposal]:
    random, titles = np.random.default_rng(0), [own.title for own in others]
    usable = [own for own in past if len(_sentences(own.abstract or "")) > 1]
    chosen = [usable[row] for row in random.permutation(len(usable))[:_SAMPLE]]
    return [
        Proposal(id=own.id, title=title, abstract=_shuffled(own.abstract, 0.5, random))
        for own, title in zip(chosen, titles, strict=False)
    ]


def _sentences(text: str) -> list[str]:
    return list(filter(str.strip, _SENTENCE_END.split(text)))


def _shuffled(text: str, share: float, random: np.random.Generator) -> str:
    sentences = _sentences(text)
    return " ".join(random.permutation(sentences)[: max(1, round(share * len(sentences)))])


def _mistyped(text: str | list[str], random: np.random.Generator) -> str | list[str]:
    if isinstance(text, list):
        return text
    return "".join(piece for piece in re.findall(r"[A-Za-z]+|.", text) if random.random() > 0.02)


def _marked(rows: list[dict[str, object]]) -> np.ndarray:
    duplicates = Duplicates(read_call(orjson.dumps(rows)))
    return np.array([bool(duplicates.of(place)) for place in range(len(rows))])


def _nearest(predictor: Predictor, proposals: list[Proposal], count: int) -> list[list[int]]:
    answers = predictor.predict_many(own.model_copy(update={"similar": count}) for own in proposals)
    return [[past["id"] for past in answer["similar"]] for answer in answers]


def _by_tfidf(past: list[Proposal], proposals: list[Proposal], is_english: bool) -> list[list[int]]:
    analyzer = "word" if is_english else "char"
    vectorizer = TfidfVectorizer(
        analyzer=analyzer, ngram_range=(1, 2), min_df=2, sublinear_tf=True, dtype=np.float32
    )
    index = vectorizer.fit_transform(" ".join(own.texts) for own in past).T.tocsr()
    queries = vectorizer.transform(" ".join(own.texts) for own in proposals)
    return [np.argpartition((query @ index).toarray()[0], -5)[-5:].tolist() for query in queries]


TABLES = [precedents, near_copies, estimate]
