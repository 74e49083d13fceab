"""What a model makes of declared codes: the wrong ones that it catches, and the disciplines left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from grantpath.files.calls.summary import shows_undeclared
from grantpath.proposals import Proposal
from grantpath.verdicts import MISTAKE_RATE
from grantpath.worklist import Worklist
from grantpath_training.evaluation.mistakes import declare_with_mistakes, is_mistake
from grantpath_training.evaluation.outcomes import Flags, Floats, answers_to
from grantpath_training.evaluation.scores import Score, average_precision

if TYPE_CHECKING:
    from grantpath import Predictor


@dataclass(frozen=True, eq=False)
class Catches:
    """One entry for each proposal with declared codes, in the worklist's order."""

    is_simulated: bool
    is_wrong: Flags
    needs_review: Flags
    chances: Floats | None  # those by which staff are told what to expect

    @classmethod
    def of(cls, predictor: Predictor, proposals: Sequence[Proposal], true_ends: list[list[int]]) -> Catches:
        """On the proposals' own declared codes if any of them is wrong, and else on simulated ones."""
        taxonomy = predictor.taxonomy

        def is_wrong(code: str, ends: list[int]) -> bool:
            return code not in taxonomy.index or is_mistake(taxonomy, taxonomy.index[code], ends)

        pairs = zip(proposals, true_ends, strict=True)
        rows = [(own, taxonomy.split(*own.declared_codes), ends) for own, ends in pairs if own.declared_codes]
        wrong = [any(is_wrong(code, ends) for code in codes) for _, codes, ends in rows]
        if not any(wrong):
            return cls.simulated(predictor, proposals, true_ends)
        return cls._ranked(
            predictor, [own for own, _, _ in rows], [codes for _, codes, _ in rows], wrong, False
        )

    @classmethod
    def simulated(
        cls,
        predictor: Predictor,
        proposals: Sequence[Proposal],
        true_ends: list[list[int]],
        rate: float = MISTAKE_RATE,
        seed: int = 0,
    ) -> Catches:
        taxonomy = predictor.taxonomy
        declared = declare_with_mistakes(taxonomy, true_ends, rate, seed)
        wrong = [is_mistake(taxonomy, node, ends) for node, ends in zip(declared, true_ends, strict=True)]
        return cls._ranked(predictor, proposals, [[taxonomy.codes[node]] for node in declared], wrong, True)

    @classmethod
    def _ranked(
        cls,
        predictor: Predictor,
        proposals: Sequence[Proposal],
        declared: list[list[str]],
        is_wrong: list[bool],
        is_simulated: bool,
    ) -> Catches:
        worklist, needs_review = Worklist(is_calibrated=predictor.is_calibrated), []
        for answer in answers_to(predictor, proposals, declared):
            worklist.add(answer)
            needs_review.append(answer["needs_review"])
        order, chances = worklist.order(), worklist.chances()
        wrong, review = np.array(is_wrong)[order], np.array(needs_review)[order]
        return cls(is_simulated, wrong, review, None if chances is None else chances[order])

    def caught(self, share_read: float) -> Score:
        """The share of the wrong codes that lie in this first share of the worklist."""
        return self._share(self.is_wrong[: round(share_read * len(self.is_wrong))])

    @property
    def caught_by_review(self) -> Score:
        return self._share(self.is_wrong[self.needs_review])

    def _share(self, found: Flags) -> Score:
        return float(found.sum() / self.is_wrong.sum()) if self.is_wrong.any() else None


@dataclass(frozen=True, eq=False)
class Omissions:
    """One entry for each proposal, when only its first true code is declared."""

    is_interdisciplinary: Flags
    probability: Floats  # its undeclared_probability
    is_named_rightly: Flags  # its undeclared_path lies in a further true discipline
    shown: list[tuple[int, int] | None]  # the declared and the undeclared discipline, if staff would see that

    @classmethod
    def of(cls, predictor: Predictor, proposals: Sequence[Proposal], true_ends: list[list[int]]) -> Omissions:
        taxonomy, level = predictor.taxonomy, predictor.flag_level
        answers = answers_to(predictor, proposals, [[taxonomy.codes[ends[0]]] for ends in true_ends])
        figures = np.zeros((3, len(proposals)))
        shown: list[tuple[int, int] | None] = []
        for row, (answer, ends) in enumerate(zip(answers, true_ends, strict=True)):
            path, true = answer["undeclared_path"], taxonomy.disciplines(ends, level)
            named = taxonomy.paths[taxonomy.index[path["code"]]][level - 1] if path else -1
            figures[:, row] = len(true) > 1, answer["undeclared_probability"] or 0, named in true
            shown.append(
                (taxonomy.paths[ends[0]][:level][-1], named) if path and shows_undeclared(answer) else None
            )
        return cls(figures[0] > 0, figures[1], figures[2] > 0, shown)

    def scores(self) -> dict[str, Score]:
        """For a file with interdisciplinary proposals."""
        return {
            "undeclared_ap": average_precision(self.is_interdisciplinary, self.probability),
            "undeclared_named": float(self.is_named_rightly[self.is_interdisciplinary].mean()),
        }
