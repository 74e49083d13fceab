"""What became of a file's rows. What was checked, and what was not, comes first."""

from collections import Counter
from collections.abc import Iterable, Iterator

from grantpath.answers import Answer
from grantpath.decoding import LEAST_SHOWN
from grantpath.files.calls.columns import CODE_FIELDS, content_notes
from grantpath.files.checking import Checked
from grantpath.files.tables.table import Table
from grantpath.messages import Message, say
from grantpath.problems import Failure
from grantpath.worklist import Worklist

# The marks that call for a person, gravest first.
DOUBTS = ("error", "disagrees", "unknown_code", "needs_review")
# A row's outcome is the first of these that it has.
OUTCOMES = (*DOUBTS, "cannot_judge", "plausible", "no_code", "agrees")


def marks(result: Answer | Failure) -> set[str]:
    """What a summary counts of this result: its verdicts, its flags, or that it is an error."""
    if "error" in result:
        return {"error"}
    flags = {flag for flag in ("interdisciplinary", "needs_review") if result.get(flag)}
    flags.update({"duplicate", "undeclared_discipline"}.intersection(result["review_reasons"]))
    verdicts: set[str] = {declared["verdict"] for declared in result["declared"]}
    # With a code that could not be judged, a row counts as checked only if a fault was found in another.
    is_checked = verdicts and ("cannot_judge" not in verdicts or not verdicts.isdisjoint(DOUBTS))
    return flags | (verdicts or {"no_code"}) | ({"checked"} if is_checked else set())


def outcome(result: Answer | Failure) -> str:
    return min(marks(result).intersection(OUTCOMES), key=OUTCOMES.index)


def shows_undeclared(answer: Answer) -> bool:
    """An answer always has the likeliest undeclared path. People see it only if there is something to it."""
    path, chance = answer["undeclared_path"], answer["undeclared_probability"] or 0
    is_likely = path is not None and min(chance, path["probability"]) >= LEAST_SHOWN
    return is_likely or "undeclared_discipline" in answer["review_reasons"]


class Summary:
    def __init__(self, table: Table) -> None:
        """Once `check` has been called on the table."""
        self.table = table
        self.worklist = Worklist(is_calibrated=table.checking.model.is_calibrated)
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def counting(self, checked: Iterable[Checked]) -> Iterator[Checked]:
        checking = self.table.checking
        for item in checked:
            self.counts.update(marks(item.result))
            self.worklist.add(item.result)
            if "error" not in item.result:
                self.reasons.update(item.result["review_reasons"])
            decided = checking.decided_codes(item.row)
            self.counts["decided"] += bool(decided)
            if desks := checking.model.desks:
                desk, _, transfer, joint = desks.place(item.result, decided)
                self.counts.update(no_desk=not desk, transfers=bool(transfer), joint=bool(joint))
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
        if self.table.checking.model.desks:
            lines.append(say("placed", **self._of("transfers", "joint", "no_desk")))
        if self.counts["decided"]:
            lines.append(say("decisions_kept", count=self.counts["decided"]))
        return lines + self.worklist.estimate(self.table.checking.budget)

    def notes(self) -> list[str]:
        """On how the file was read and written."""
        table = self.table
        return [
            *([] if table.has_filled("abstract") else [say("no_abstracts")]),
            *content_notes(table),
            *table.notes,
        ]

    def _of(self, *names: str) -> dict[str, int]:
        return {name: self.counts[name] for name in names}
