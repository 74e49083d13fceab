"""The one way from a proposal to its answer: the service, the command line and every score use it."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any, Self

from grantpath.answering import Answerer
from grantpath.answers import Answer
from grantpath.bundle import CARD, Bundle
from grantpath.errors import BundleError, InputError
from grantpath.evidence import BASIS, Explainer
from grantpath.problems import Failure, failure
from grantpath.proposals import Proposal, as_proposal
from grantpath.scoring import Scorer
from grantpath.thresholds import Thresholds

_BATCH = 512  # bounds the memory that probabilities take


class Predictor:
    """Loads a bundle's folder or a starter, checks it and warms it. Threads may share one.

    flag_rate or flag_recall moves the interdisciplinary flag from its default operating point.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Bundle = "csl",
        *,
        device: str = "auto",
        threads: int | None = None,
        flag_rate: float | None = None,
        flag_recall: float | None = None,
    ) -> None:
        bundle = model if isinstance(model, Bundle) else Bundle.read(model)
        self.model_id = bundle.model_id
        try:
            self.taxonomy = bundle.taxonomy
            self.card: dict[str, Any] = {"model": self.model_id} | bundle.json(CARD)
            thresholds = Thresholds(**bundle.json("calibration.json"))
            self._scorer = Scorer(bundle, device, threads)
        except KeyError as error:
            raise BundleError(f"{bundle.name} is damaged: it lacks {error}") from None
        self.device = self._scorer.runtime.device
        self.flag_level = thresholds.flag_level
        self._explainer = Explainer(self._scorer, bundle.files.get(BASIS))
        self._use(replace(thresholds, flag=thresholds.flag_for(flag_rate, flag_recall)))
        self.predict_many([{"title": name} for name in self.taxonomy.names[:2]])

    def predict(self, proposal: Proposal | Mapping[str, Any]) -> Answer:
        """Raises InputError if the proposal cannot be used."""
        return self._answer([self.check(proposal)], {})[0]

    def predict_many(
        self, proposals: Iterable[Proposal | Mapping[str, Any]], timings: dict[str, float] | None = None
    ) -> list[Answer | Failure]:
        """One result for each, in order. `timings` gets the seconds spent in each stage."""
        results: list[Any] = []
        for proposal in proposals:
            try:
                results.append(self.check(proposal))
            except InputError as error:
                named = proposal.get("id") if isinstance(proposal, Mapping) else getattr(proposal, "id", None)
                results.append(failure(named, error))
        usable = [row for row, result in enumerate(results) if isinstance(result, Proposal)]
        timings = {} if timings is None else timings
        timings.update(features=0, model=0, decode=0)
        for start in range(0, len(usable), _BATCH):
            rows = usable[start : start + _BATCH]
            spent: dict[str, float] = {}
            for row, answer in zip(rows, self._answer([results[row] for row in rows], spent), strict=True):
                results[row] = answer
            timings.update({stage: timings[stage] + seconds for stage, seconds in spent.items()})
        return results

    def check(self, proposal: Proposal | Mapping[str, Any]) -> Proposal:
        """Validate without predicting; raises InputError."""
        proposal = proposal if isinstance(proposal, Proposal) else as_proposal(proposal)
        if proposal.within:
            self._within(proposal)
        return proposal

    def with_flag_threshold(self, threshold: float) -> Self:
        """A cheap copy that flags at this interdisciplinary_probability and above."""
        other = copy.copy(self)
        other._use(replace(self._answerer.thresholds, flag=threshold))
        return other

    def warm_explanations(self) -> None:
        """Load jieba's dictionary now, and not during the first `explain`."""
        self._explainer(("研究 research", "", "", ""), [0])

    def _use(self, thresholds: Thresholds) -> None:
        self._answerer = Answerer(self._scorer.slots, thresholds, self.model_id)
        self.dev_ir_rate = thresholds.flag_rate_on_dev(thresholds.flag)
        in_use = {"threshold": thresholds.flag, "flag_rate_on_dev": self.dev_ir_rate}
        self.card = self.card | {"operating_point": in_use}

    def _within(self, proposal: Proposal) -> list[int]:
        nodes = []
        for position, code in enumerate(self.taxonomy.split(*proposal.within), 1):
            if (node := self.taxonomy.find(code)) is None:
                # What is not a code could be any text, so it is named by its place.
                shown = code if re.fullmatch(r"[A-Za-z]{0,3}[\d.]{1,12}", code) else f"item {position}"
                raise InputError(f"within: {shown} is not a code of this model's taxonomy", "within")
            nodes.append(node)
        return nodes

    def _answer(self, proposals: list[Proposal], timings: dict[str, float]) -> list[Answer]:
        texts = [proposal.texts for proposal in proposals]
        scores = self._scorer(texts, timings)
        started = perf_counter()
        answers = self._answerer(proposals, [self._within(proposal) for proposal in proposals], scores)
        for proposal, own_texts, answer in zip(proposals, texts, answers, strict=True):
            if proposal.explain and (paths := answer["paths"]):
                ends = [self.taxonomy.index[path["code"]] for path in paths]
                for path, evidence in zip(paths, self._explainer(own_texts, ends), strict=True):
                    path["evidence"] = evidence
        timings["decode"] = perf_counter() - started
        return answers
