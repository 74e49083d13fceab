"""The one way from a proposal to its answer: the service, the command line and every score use it."""

import copy
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

from grantpath.answering import Answerer, Query
from grantpath.answers import Answer
from grantpath.bundle import CARD, THRESHOLDS, Bundle, naming_damage
from grantpath.cleaning import clean_fields
from grantpath.decoding import Probabilities
from grantpath.desks import Desks
from grantpath.errors import InputError
from grantpath.evidence import Explainer
from grantpath.experience import Experience
from grantpath.features.tokens import Texts
from grantpath.messages import say
from grantpath.problems import Failure, failure
from grantpath.proposals import MAX_FIELD_CHARACTERS, MAX_LIST_ITEMS, Proposal, as_proposal
from grantpath.scoring import Scorer
from grantpath.thresholds import Thresholds

if TYPE_CHECKING:
    from grantpath.archive import Archive

_BATCH = 512  # bounds the memory that probabilities take


class Predictor:
    """Loads a bundle's folder or a starter, checks it and warms it. Threads may share one.

    flag_rate or flag_recall moves the interdisciplinary flag from its default operating point.
    desks is a file of codes and their desks, or a mapping; archive is a folder from `grantpath index`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Bundle = "csl",
        *,
        device: str = "auto",
        threads: int | None = None,
        flag_rate: float | None = None,
        flag_recall: float | None = None,
        desks: str | os.PathLike[str] | Mapping[str, str] | None = None,
        archive: str | os.PathLike[str] | None = None,
    ) -> None:
        bundle = model if isinstance(model, Bundle) else Bundle.read(model)
        with naming_damage(bundle.name):
            self.taxonomy = bundle.taxonomy
            self.card: dict[str, Any] = {"calibrated": True} | bundle.json(CARD)
            self._thresholds = Thresholds.model_validate(bundle.json(THRESHOLDS))
            self._scorer = Scorer(bundle, device, threads)
            self._experience = Experience.load(self._scorer.slots, bundle.files)
        self.bundle_id = bundle.model_id
        self.is_calibrated: bool = self.card["calibrated"]
        self.desks = None if desks is None else self._load_desks(desks)
        self._archive = None if archive is None else self._load_archive(archive)
        self.archive_file = self._archive.path if self._archive else None
        self.device = self._scorer.runtime.device
        # A graph in another precision gives slightly other probabilities.
        has_own_graph = self._scorer.runtime.graph != bundle.layout.graphs["cpu"]
        self._graph_id = f"{bundle.model_id}+{self.device}" if has_own_graph else bundle.model_id
        self.fallback_reason = self._scorer.runtime.fallback_reason
        self.flag_level = self._thresholds.flag_level
        self._explainer = Explainer(self._scorer)
        self._flag_at(self._thresholds.flag_for(flag_rate, flag_recall))
        self.examples = self._experience.examples
        self.predict_many([{"title": name} for name in self.taxonomy.names[:2]])

    def predict(self, proposal: Proposal | Mapping[str, Any]) -> Answer:
        """Raises InputError if the proposal cannot be used."""
        return self._answer([self._query(proposal)], {})[0]

    def predict_many(
        self, proposals: Iterable[Proposal | Mapping[str, Any]], timings: dict[str, float] | None = None
    ) -> list[Answer | Failure]:
        """One result for each, in order. `timings` gets the seconds spent in each stage."""
        results: list[Any] = []
        for proposal in proposals:
            try:
                results.append(self._query(proposal))
            except InputError as error:
                named = proposal.get("id") if isinstance(proposal, Mapping) else getattr(proposal, "id", None)
                results.append(failure(named, error))
        usable = [row for row, result in enumerate(results) if isinstance(result, Query)]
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
        return self._query(proposal).proposal

    def endings(self, cleaned: Sequence[Texts]) -> Probabilities:
        """For each proposal and node, the chance that a path ends there."""
        return self._scorer(cleaned).slots[:, self._scorer.slots.endings]

    def with_flag_threshold(self, threshold: float) -> Self:
        """A cheap copy that flags at this interdisciplinary_probability and above."""
        other = copy.copy(self)
        other._flag_at(threshold)
        return other

    def warm_explanations(self) -> None:
        """Load jieba's dictionary now, and not during the first `explain`."""
        self._explainer.terms("研究 research")

    def _load_desks(self, desks: str | os.PathLike[str] | Mapping[str, str]) -> Desks:
        from grantpath.files.desks import read_desks  # only now, since the readers are slow to import

        if isinstance(desks, Mapping):
            return Desks(self.taxonomy, desks)
        return Desks(self.taxonomy, read_desks(desks, self.taxonomy), Path(desks))

    def _load_archive(self, folder: str | os.PathLike[str]) -> "Archive":
        from grantpath.archive import Archive

        return Archive(folder, self.bundle_id)

    def _flag_at(self, threshold: float) -> None:
        is_moved = threshold != self._thresholds.flag
        self.model_id = f"{self._graph_id}+flag{threshold:.4g}" if is_moved else self._graph_id
        thresholds = self._thresholds.model_copy(update={"flag": threshold})
        self._answerer = Answerer(self._scorer.slots, self._experience, thresholds, self.model_id, self.desks)
        self.dev_ir_rate = thresholds.flag_rate_on_dev(threshold)
        in_use = {"threshold": threshold, "flag_rate_on_dev": self.dev_ir_rate}
        self.card = self.card | {"model": self.model_id, "operating_point": in_use}

    def _query(self, given: Proposal | Mapping[str, Any]) -> Query:
        proposal = given if isinstance(given, Proposal) else as_proposal(given)
        if proposal.similar and not self._archive:
            raise InputError(say("no_archive"), "similar")
        declared = self._codes(proposal.declared_codes, "declared_codes")
        within = []
        for position, code in enumerate(self._codes(proposal.within, "within"), 1):
            if code not in self.taxonomy.index:
                # What is not a code could be any text, so it is named by its place.
                shown = code if re.fullmatch(r"[A-Za-z]{0,3}[\d.]{1,12}", code) else f"item {position}"
                raise InputError(say("unknown_scope", field="within", item=shown), "within")
            within.append(self.taxonomy.index[code])
        return Query(proposal, clean_fields(proposal.texts), declared, within)

    def _codes(self, typed: list[str], field: str) -> list[str]:
        if not typed:
            return []
        if sum(map(len, typed)) > MAX_FIELD_CHARACTERS:
            raise InputError(say("too_long", field=field, limit=MAX_FIELD_CHARACTERS), field)
        codes = self.taxonomy.split(*typed)
        if len(codes) > MAX_LIST_ITEMS:
            raise InputError(say("too_many", field=field, limit=MAX_LIST_ITEMS), field)
        return codes

    def _answer(self, queries: list[Query], timings: dict[str, float]) -> list[Answer]:
        texts = [query.texts for query in queries]
        scores = self._scorer(texts, timings)
        started = perf_counter()
        kept = {
            row: scores.slots[row].copy()
            for row, query in enumerate(queries)
            if query.proposal.explain or query.proposal.similar
        }
        answers = self._answerer(queries, scores)
        for row, slots in kept.items():
            proposal = queries[row].proposal
            if proposal.similar and self._archive:
                endings = slots[self._scorer.slots.endings]
                answers[row]["similar"] = self._archive.search(texts[row], endings, proposal.similar)
            if proposal.explain and (paths := answers[row]["paths"]):
                ends = [self.taxonomy.index[path["code"]] for path in paths]
                found = self._explainer(proposal.texts, texts[row], ends, slots)
                for path, evidence in zip(paths, found, strict=True):
                    path["evidence"] = evidence
        timings["decode"] = perf_counter() - started
        return answers
