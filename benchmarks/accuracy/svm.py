"""The baseline: scikit-learn's linear SVM on TF-IDF, with its thresholds tuned for F1 on dev."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.accuracy.lab import Lab
from grantpath.files.labelled import Labelled
from grantpath.taxonomy import Taxonomy
from grantpath_training.evaluation.outcomes import Outcomes
from grantpath_training.evaluation.scores import headline

Margins = NDArray[np.float32]


def svm_outcomes(lab: Lab, corpus: str) -> Callable[[float | None], Outcomes]:
    """Gives the test outcomes at a flag rate, or with None, at the threshold of the best F1 on dev."""
    taxonomy, dev, test = lab.taxonomy(corpus), lab.rows(corpus, "dev"), lab.rows(corpus, "test")
    saved = lab.work / f"svm-{corpus}-{lab.scored_on}.npy"
    if not saved.exists():
        np.save(saved, _margins(taxonomy, lab.rows(corpus, "train"), dev, test))
    on_dev, on_test = np.split(np.load(saved), [len(dev.ends)])
    candidates = product((False, True), (9, 0, -0.2, -0.35, -0.5))
    whole_paths, further = max(
        candidates, key=lambda own: headline(_decode(taxonomy, on_dev, dev, *own, own[1]))["f1"] or 0
    )

    def at(rate: float | None) -> Outcomes:
        tuned = _decode(taxonomy, on_test, test, whole_paths, further, further)
        if rate is None:
            return tuned
        flag = float(np.quantile(tuned.flag_probability, 1 - rate))
        return _decode(taxonomy, on_test, test, whole_paths, further, flag)

    return at


def _margins(taxonomy: Taxonomy, train: Labelled, *others: Labelled) -> Margins:
    """For Chinese: characters, and one classifier over the leaves. For English: words, and a
    classifier under each parent."""
    texts = [[" ".join(p.texts) for p in part.proposals] for part in (train, *others)]
    english = np.mean([text.isascii() for text in texts[0]]) > 0.2
    vectorizer = TfidfVectorizer(
        analyzer="word" if english else "char",
        ngram_range=(1, 2),
        min_df=3 if english else 2,
        sublinear_tf=True,
    )
    fitted, unseen = vectorizer.fit_transform(texts[0]), vectorizer.transform(texts[1] + texts[2])
    labels = np.zeros((len(train.ends), len(taxonomy)), bool)
    for row, ends in enumerate(train.ends):
        labels[row, list(taxonomy.label_set(ends))] = True
    margins = np.full((unseen.shape[0], len(taxonomy)), -9, np.float32)
    for parent in np.unique(taxonomy.parents):
        rows = labels[:, parent] if english and parent >= 0 else np.ones(len(labels), bool)
        features = fitted[rows]
        for node in np.flatnonzero(taxonomy.parents == parent):
            wanted = labels[rows, node]
            if wanted.any() and not wanted.all():
                margins[:, node] = (
                    LinearSVC(random_state=0, tol=1e-2).fit(features, wanted).decision_function(unseen)
                )
            elif wanted.any():
                margins[:, node] = 1
    if not english:
        for node in np.flatnonzero(~taxonomy.is_leaf)[::-1]:
            margins[:, node] = margins[:, taxonomy.parents == node].max(1)
    return margins


def _decode(
    taxonomy: Taxonomy, margins: Margins, rows: Labelled, whole_paths: bool, further: float, flag: float
) -> Outcomes:
    """From the top: the best child, alone or by its whole path, and one more for each margin that passes."""
    level = taxonomy.first_branching_level
    disciplines = np.flatnonzero(taxonomy.levels == level)
    children = [np.flatnonzero(taxonomy.parents == node) for node in range(len(taxonomy))]
    may_stop = any(not taxonomy.is_leaf[end] for ends in rows.ends for end in ends)

    best_below = -np.logaddexp(0, -2 * margins)  # the log-probability of the best path from each node
    for node in np.flatnonzero(~taxonomy.is_leaf)[::-1] if whole_paths else ():
        best_below[:, node] += best_below[:, children[node]].max(1)

    def ends_among(nodes: NDArray[np.int64], row: int, cut: float) -> list[int]:
        own = margins[row]
        ranked = nodes[np.argsort(-best_below[row, nodes])]
        found = []
        for node in ranked[: max(1, np.sum(own[nodes] >= cut))]:
            stops = taxonomy.is_leaf[node] or (may_stop and own[children[node]].max() < further)
            found += [int(node)] if stops else ends_among(children[node], row, further)
        return found

    predicted = [ends_among(disciplines, row, flag) for row in range(len(margins))]
    second, none = np.sort(margins[:, disciplines])[:, -2].astype(float), np.zeros(len(margins))
    return Outcomes(taxonomy, level, rows.ends, predicted, none, second, none > 0)
