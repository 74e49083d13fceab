"""What became of a file's rows. What was checked, and what was not, comes first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from grantpath.answers import Answer
from grantpath.files.calls.columns import CODE_FIELDS, content_notes
from grantpath.files.checking import Checked
from grantpath.files.tables.table import Table
from grantpath.messages import Message, say
from grantpath.problems import Failure

# The marks that call for a person, gravest first.
DOUBTS = ("error", "disagrees", "unknown_code", "needs_review")
# A row's outcome is the first of these that it has.
OUTCOMES = (*DOUBTS, "cannot_judge", "plausible", "no_code", "agrees")


def marks(result: Answer | Failure) -> set[str]:
    """What a summary counts of this result: its verdicts, its flags, or that it is an error."""
    if "error" in result:
        return {"error"}
    flags = {flag for flag in ("interdisciplinary", "needs_review") if result.get(flag)}
    verdicts: set[str] = {declared["verdict"] for declared in result["declared"]}
    # With a code that could not be judged, a row counts as checked only if a fault was found in another.
    is_checked = verdicts and ("cannot_judge" not in verdicts or not verdicts.isdisjoint(DOUBTS))
    return flags | (verdicts or {"no_code"}) | ({"checked"} if is_checked else set())


def outcome(result: Answer | Failure) -> str:
    return min(marks(result).intersection(OUTCOMES), key=OUTCOMES.index)


class Summary:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def counting(self, checked: Iterable[Checked]) -> Iterator[Checked]:
        for item in checked:
            self.counts.update(marks(item.result))
            if "error" not in item.result:
                self.reasons.update(item.result["review_reasons"])
            yield item

    def verdicts(self) -> list[Message]:
        """How many rows had their declared codes checked, and how many did not."""
        counts, size = self.counts, self.table.size
        if self.table.fields.keys().isdisjoint(CODE_FIELDS):
            return [say("no_codes_column")]
        first = say("codes_checked", rows=size, **self._of("checked", "disagrees", "unknown_code"))
        rest = [say("not_checked", **self._of("no_code", "cannot_judge", "error"))]
        return [first if counts["checked"] else say("no_codes_judged"), *rest * (counts["checked"] < size)]

    def routing(self, model: str) -> list[Message]:
        size = self.table.size
        found = self._of("interdisciplinary", "needs_review", "error")
        lines = [say("routed", routed=size - found["error"], rows=size, model=model, **found)]
        if self.reasons:
            lines.append(
                say("review_reasons", reasons=[f"{n:,} {why}" for why, n in self.reasons.most_common()])
            )
        return lines

    def notes(self) -> list[str]:
        """On how the file was read and written."""
        table = self.table
        has_abstracts = any(column.sample for column in table.fields.get("abstract", ()))
        return [*([] if has_abstracts else [say("no_abstracts")]), *content_notes(table), *table.notes]

    def _of(self, *names: str) -> dict[str, int]:
        return {name: self.counts[name] for name in names}
