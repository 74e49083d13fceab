"""What a programme officer relies on: verdicts, evidence, and codes that had no examples."""

import numpy as np

from benchmarks.accuracy.corpora import subset
from benchmarks.accuracy.lab import Lab, percent, table
from grantpath import Predictor, Proposal
from grantpath.segmenting import Segmenter


def declared(lab: Lab) -> str:
    test, predictor = lab.rows("csl", "test"), lab.default("csl")
    taxonomy, rng = predictor.taxonomy, np.random.default_rng(0)
    leaves = np.flatnonzero(taxonomy.is_leaf)
    verdicts: dict[str, list[str]] = {
        "The true code": [],
        "A random other code": [],
        "A sibling of the true code": [],
    }
    # Declared codes never affect the prediction or each other, so every row can be given all three.
    for proposal, (true,) in zip(test.proposals, test.ends, strict=True):
        others = leaves[leaves != true]
        siblings = others[taxonomy.parents[others] == taxonomy.parents[true]]
        codes = [taxonomy.codes[rng.choice(pool)] for pool in ([true], others, siblings) if len(pool)]
        checks = predictor.predict(proposal.model_copy(update={"declared_codes": codes}))["declared"]
        for found, check in zip(verdicts.values(), checks, strict=False):
            found.append(check["verdict"])
    kinds = ("agrees", "plausible", "disagrees")
    rows: list[list[object]] = [
        [name, *(percent(found.count(kind) / len(found)) for kind in kinds)]
        for name, found in verdicts.items()
    ]
    return table(["Declared", *(f"`{kind}`" for kind in kinds)], rows)


def evidence(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("csl", "nsf"):
        predictor, rng = lab.default(corpus), np.random.default_rng(0)
        falls = [
            _falls(predictor, proposal.abstract or "", rng)
            for proposal in lab.rows(corpus, "test").proposals[:500]
        ]
        strongest, random = np.mean([fall for fall in falls if fall], axis=0)
        rows.append([f"`{corpus}`", f"{strongest:.3f}", f"{random:.3f}", f"{strongest / random:.0f} ×"])
    return table(
        ["Corpus", "Fall without the five strongest words", "Without five random words", "Ratio"], rows
    )


def _falls(predictor: Predictor, text: str, rng: np.random.Generator) -> list[float]:
    spans = [(text[start:end], start, end) for start, end in Segmenter().spans(text)]
    words = sorted({word.lower() for word, _, _ in spans})
    paths = predictor.predict({"abstract": text, "explain": True})["paths"] if len(words) > 10 else []
    if not paths:
        return []
    falls = []
    for deleted in (
        {found["word"].lower() for found in paths[0]["evidence"][:5]},
        set(rng.choice(words, 5, False)),
    ):
        rest = text
        for word, start, end in reversed(spans):
            rest = rest[:start] + rest[end:] if word.lower() in deleted else rest
        [check] = predictor.predict(Proposal(abstract=rest, declared_codes=[paths[0]["code"]]))["declared"]
        falls.append(paths[0]["probability"] - (check["probability"] or 0))
    return falls


def unseen(lab: Lab) -> str:
    train, dev, test = (lab.rows("nsfc-life", part) for part in ("train", "dev", "test"))
    counts = np.bincount([ends[0] for ends in train.ends])
    hidden = set(np.random.default_rng(0).choice(np.flatnonzero(counts >= 20), 10, replace=False).tolist())
    kept = [
        subset(part, [row for row, ends in enumerate(part.ends) if ends[0] not in hidden])
        for part in (train, dev)
    ]
    predictor = lab.model("nsfc-life-without-ten", "nsfc-life", *kept)
    ranks = []
    for proposal, (true, *_) in zip(test.proposals, test.ends, strict=True):
        if true in hidden:
            answer = predictor.predict(proposal.model_copy(update={"top_k": 10}))
            paths = sorted(answer["paths"] + answer["alternatives"], key=lambda path: -path["probability"])
            codes = [path["code"] for path in paths] + [predictor.taxonomy.codes[true]] * 11
            ranks.append(codes.index(predictor.taxonomy.codes[true]) if paths else 11)
    shares = [percent(float(np.mean(np.array(ranks) < first))) for first in (1, 3, 10)]
    return table(
        ["Test rows of the ten codes", "First", "In the first three", "In the first ten"],
        [[len(ranks), *shares]],
    )
