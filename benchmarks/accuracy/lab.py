"""The corpora, and the models trained on them."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson

import grantpath
import grantpath_training
from grantpath import Predictor
from grantpath.files.labelled import Labelled, read_labelled
from grantpath.files.taxonomies import read_taxonomy
from grantpath.taxonomy import Taxonomy
from grantpath_training import pipeline
from grantpath_training.evaluation.comparison import intervals
from grantpath_training.evaluation.outcomes import Outcomes, outcomes_of
from grantpath_training.evaluation.scores import scores
from grantpath_training.settings import settings_from


@dataclass(frozen=True)
class Lab:
    data: Path
    work: Path
    scored_on: str = "test"  # "dev" while anything is being chosen

    @cache  # noqa: B019 (there is one Lab, and it lives as long as the process)
    def taxonomy(self, corpus: str) -> Taxonomy:
        return read_taxonomy(self.data / corpus / "taxonomy.csv")

    @cache  # noqa: B019
    def rows(self, corpus: str, part: str) -> Labelled:
        part = self.scored_on if part == "test" else part
        return read_labelled(self.data / corpus / f"{part}.parquet", self.taxonomy(corpus))

    def model(
        self, corpus: str, train: Labelled | None = None, dev: Labelled | None = None, **changes: Any
    ) -> Predictor:
        """It is trained anew unless the work folder has it from the same rows, settings and source code."""
        taxonomy, settings = self.taxonomy(corpus), settings_from(**changes)
        train = train or self.rows(corpus, "train")
        dev = dev or (self.rows(corpus, "dev") if train.ends else None)
        digest = hashlib.sha256(_source_digest() + settings.model_dump_json().encode())
        for rows in filter(None, (train, dev)):
            digest.update(orjson.dumps([taxonomy.nodes, rows.ends, [own.texts for own in rows.proposals]]))
        folder = self.work / "bundles" / f"{corpus}-{settings.recipe}-{digest.hexdigest()[:12]}"
        if not folder.exists():
            started = time.process_time()
            trained = pipeline.train(taxonomy, train, dev, settings, folder)
            ranked = [suspect.number for suspect in trained.suspects]
            np.savez(folder.with_suffix(".npz"), suspects=ranked, seconds=time.process_time() - started)
        return Predictor(folder)

    def folder(self, predictor: Predictor) -> Path | str:
        """Of one of its models; or a starter's name."""
        name = predictor.model_id.rpartition("-")[0]
        return folder if (folder := self.work / "bundles" / name).exists() else name

    def by_product(self, predictor: Predictor, name: str) -> Any:
        """Of a model's training: its `suspects` in order, or its CPU `seconds`."""
        return np.load(f"{self.folder(predictor)}.npz")[name]

    def default(self, corpus: str) -> Predictor:
        """`fast` with default settings, trained on the corpus alone. For `nsf` that is the starter."""
        return Predictor(corpus) if corpus == "nsf" else self.model(corpus)

    def outcomes(self, predictor: Predictor, corpus: str) -> Outcomes:
        test = self.rows(corpus, "test")
        return outcomes_of(predictor, test.proposals, test.ends)

    def scores(self, predictor: Predictor, corpus: str) -> dict[str, Any]:
        return scores(self.outcomes(predictor, corpus), predictor.card["examples_per_code"])


@cache
def _source_digest() -> bytes:
    folders = [Path(package.__file__).parent for package in (grantpath, grantpath_training)]
    return hashlib.sha256(
        b"".join(path.read_bytes() for own in folders for path in sorted(own.rglob("*.py")))
    ).digest()


def subset(rows: Labelled, kept: Iterable[int]) -> Labelled:
    kept = list(kept)
    return Labelled([rows.proposals[row] for row in kept], [rows.ends[row] for row in kept], [])


def random_rows(rows: Labelled, count: int) -> Labelled:
    return subset(rows, np.random.default_rng(0).permutation(len(rows.ends))[:count])


def first_codes(rows: Labelled) -> Labelled:
    return Labelled(rows.proposals, [ends[:1] for ends in rows.ends], [])


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def decimal(score: float | None) -> str:
    return "–" if score is None else f"{score:.3f}"


def with_interval(outcomes: Outcomes, score: str, shown: Callable[[float], str] = decimal) -> str:
    found = _intervals(outcomes)[score]
    return f"{shown(found['value'])} ({shown(found['low'])}–{shown(found['high'])})" if found else "–"


_intervals = cache(intervals)
