"""Why a person should look at an answer."""

from collections.abc import Set
from dataclasses import dataclass, field

from grantpath.answers import Declared, LabelPath, ReviewReason
from grantpath.experience import Experience
from grantpath.taxonomy import Taxonomy
from grantpath.text_quality import TextQuality
from grantpath.thresholds import Thresholds
from grantpath.verdicts import ENOUGH_EXAMPLES, MISTAKE_RATE

_SURELY_INSIDE = 0.5  # a text that is likelier to lie outside `within` is never passed
# A text is outside a single code somewhat less often than a declared code is disputed.
_DOUBTED_SHARE = 0.6
_LEAST_INSIDE_BRANCH = 0.02
_LIKELY_UNDECLARED = 0.5
# Above this for each code, the text has made a mistake likelier than it was before it was read.
_DOUBTFUL_CODE = 1.5 * MISTAKE_RATE


@dataclass(slots=True)
class Findings:
    """All that is known of one proposal before its answer is put together."""

    quality: TextQuality
    ends: list[int]
    within: list[int]
    inside: float | None = None  # the chance that the text lies inside `within`
    declared: list[Declared] = field(default_factory=list)
    declared_wrong: float = 0.0  # the chance that a declared code is wrong
    undeclared: float | None = None  # the chance of a discipline that was not declared
    undeclared_path: LabelPath | None = None
    is_flagged_for_undeclared: bool = False


class Reviewer:
    def __init__(self, taxonomy: Taxonomy, experience: Experience, thresholds: Thresholds) -> None:
        self._examples, self._thresholds = experience.examples, thresholds
        self._is_leaf = taxonomy.is_leaf

    def reasons(self, found: Findings, first_probability: float) -> list[ReviewReason]:
        reasons: list[ReviewReason] = []
        verdicts = {check["verdict"] for check in found.declared}
        if not found.ends:
            reasons.append("unfamiliar_text")
        if found.quality.is_thin:
            reasons.append("too_little_text")
        if not reasons:
            if self._is_outside_scope(found):
                reasons.append("outside_scope")
            elif self._is_unsure(found, first_probability, verdicts):
                reasons.append("low_confidence")
        if "disagrees" in verdicts:
            reasons.append("declared_code_disagrees")
        if "unknown_code" in verdicts:
            reasons.append("unknown_code")
        # Beside a wrong code, the discipline that the text shows is the right one, and not a further one.
        is_likely = (found.undeclared or 0) >= _LIKELY_UNDECLARED
        if (is_likely or found.is_flagged_for_undeclared) and "disagrees" not in verdicts:
            reasons.append("undeclared_discipline")
        return reasons

    def _is_outside_scope(self, found: Findings) -> bool:
        if found.inside is None or sum(self._examples[root] for root in found.within) < ENOUGH_EXAMPLES:
            return False
        has_branch = not all(self._is_leaf[root] for root in found.within)
        return found.inside < max(
            _DOUBTED_SHARE * self._thresholds.disagree, _LEAST_INSIDE_BRANCH * has_branch
        )

    def _is_unsure(self, found: Findings, first_probability: float, verdicts: Set[str]) -> bool:
        if found.quality.is_unusual or "cannot_judge" in verdicts:
            return True
        if found.inside is not None and found.inside < _SURELY_INSIDE:
            return True
        if verdicts - {"unknown_code"}:  # the applicant has chosen, so the model need not be sure alone
            is_explained = bool(verdicts & {"disagrees", "unknown_code"})
            return not is_explained and 1 - found.declared_wrong < (1 - _DOUBTFUL_CODE) ** len(found.declared)
        return first_probability < self._thresholds.review or not self._examples[found.ends[0]]
