"""The corpora, and the models trained on them. A model that the work folder has is not trained again."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from grantpath import Predictor
from grantpath.files.labelled import Labelled, read_labelled
from grantpath.files.taxonomies import read_taxonomy
from grantpath.taxonomy import Taxonomy
from grantpath_training.evaluation.comparison import intervals
from grantpath_training.evaluation.outcomes import Outcomes, outcomes_of
from grantpath_training.evaluation.scores import scores
from grantpath_training.settings import settings_from


@dataclass(frozen=True)
class Lab:
    data: Path
    work: Path

    @cache  # noqa: B019 (there is one Lab, and it lives as long as the process)
    def taxonomy(self, corpus: str) -> Taxonomy:
        return read_taxonomy(self.data / corpus / "taxonomy.csv")

    @cache  # noqa: B019
    def rows(self, corpus: str, part: str) -> Labelled:
        return read_labelled(self.data / corpus / f"{part}.parquet", self.taxonomy(corpus))

    def model(
        self,
        name: str,
        corpus: str,
        train: Labelled | None = None,
        dev: Labelled | None = None,
        **settings: Any,
    ) -> Predictor:
        folder = self.work / "bundles" / name
        if not folder.exists():
            from grantpath_training import pipeline

            started = time.monotonic()
            train, dev = train or self.rows(corpus, "train"), dev or self.rows(corpus, "dev")
            pipeline.train(self.taxonomy(corpus), train, dev, settings_from(**settings), folder)
            print(f"Trained {name} in {time.monotonic() - started:.0f} s", flush=True)
        return Predictor(folder)

    def default(self, corpus: str) -> Predictor:
        """`fast` with default settings, which for two corpora is a starter."""
        return Predictor(corpus) if corpus in ("csl", "nsf") else self.model(corpus, corpus)

    def outcomes(self, predictor: Predictor, corpus: str) -> Outcomes:
        test = self.rows(corpus, "test")
        return outcomes_of(predictor, test.proposals, test.ends)

    def scores(self, predictor: Predictor, corpus: str) -> dict[str, Any]:
        return scores(self.outcomes(predictor, corpus), predictor.card["examples_per_code"])


def table(header: list[str], rows: list[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def decimal(score: float | None) -> str:
    return "–" if score is None else f"{score:.3f}"


def with_interval(outcomes: Outcomes, score: str, shown: Callable[[float], str] = decimal) -> str:
    found = _intervals(outcomes)[score]
    return f"{shown(found['value'])} ({shown(found['low'])}–{shown(found['high'])})" if found else "–"


_intervals = cache(intervals)
