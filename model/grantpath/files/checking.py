"""Sends a file of proposals through a model: for the command line, the upload and Python alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from grantpath.answers import Answer, Declared, Duplicate, ReviewReason
from grantpath.desks import Desks
from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.calls.columns import assign
from grantpath.files.calls.duplicates import Duplicates
from grantpath.files.calls.opening import read_call, require_clear
from grantpath.files.cells import items, label, text
from grantpath.files.formats.grids import Row
from grantpath.files.tables.table import Table
from grantpath.messages import say, shortened, spans
from grantpath.problems import Failure, failure
from grantpath.proposals import MAX_FIELD_CHARACTERS, Proposal, as_proposal
from grantpath.taxonomy import Taxonomy

__all__ = ["Checked", "Model", "check", "read_call"]

BATCH_ROWS = 256
_TRUTHS = {"true": True, "1": True, "是": True, "false": False, "0": False, "否": False}


class Model(Protocol):
    """A Predictor, or the service's queue in front of one."""

    @property
    def taxonomy(self) -> Taxonomy: ...

    @property
    def is_calibrated(self) -> bool: ...

    @property
    def desks(self) -> Desks | None: ...

    @property
    def archive_file(self) -> Path | None: ...

    def predict_many(self, items: Sequence[Proposal], /) -> list[Answer | Failure]: ...


class Checked(NamedTuple):
    row: Row
    proposal: Proposal | None  # None if the row could not be read as one
    result: Answer | Failure


@dataclass(frozen=True)
class Checking:
    """What the writers need to know of a table's check, beside its results."""

    table: Table
    model: Model
    budget: int | None
    decisions: Mapping[int, str]
    sources: list[Path]  # a result is no more open than these, and never replaces one

    def decision(self, row: Row) -> str:
        """As staff typed it: in this check, or else in the file."""
        if row.number in self.decisions:
            return self.decisions[row.number]
        cells = self.table.cells(row, "decided_codes")
        return "; ".join(dict.fromkeys(map(label, items(cells)))) if cells else ""

    def decided_codes(self, row: Row) -> list[str]:
        typed = self.decision(row)
        return self.model.taxonomy.split(typed[:MAX_FIELD_CHARACTERS]) if typed else []


def check(
    table: Table,
    model: Model,
    *,
    budget: int | None = None,
    decisions: Mapping[int, str] | None = None,
    **defaults: Any,
) -> Iterator[Checked]:
    """A result for each row, in order. `defaults` are within, top_k, explain and similar, unless a row says.

    `budget` is how many rows staff have time to read, and `decisions` has their codes by row number.
    """
    taxonomy = model.taxonomy
    asked = as_proposal({"title": "any", **defaults})  # a bad option is no fault of the rows
    defaults["within"] = taxonomy.split(*asked.within)
    if unknown := [code for code in defaults["within"] if taxonomy.find(code) is None]:
        raise InputError(say("unknown_scope", field="within", item=shortened(unknown, 5)), "within")
    if asked.similar and not model.archive_file:
        raise InputError(say("no_archive"), "similar")
    if budget is not None and budget < 1:
        raise InputError(say("invalid_field", field="budget", cause="it must be 1 or more"), "budget")
    assign(table, taxonomy)
    require_clear(table)
    if decisions and (lost := decisions.keys() - (row.number for row in table)):
        raise InputError(say("no_such_rows", rows=spans(sorted(lost))), "decisions")
    sources = [
        table.path,
        model.desks.file if model.desks else None,
        model.archive_file if asked.similar else None,
    ]
    table.checking = Checking(table, model, budget, decisions or {}, list(filter(None, sources)))
    return _results(table, model, defaults)


def _results(table: Table, model: Model, defaults: Mapping[str, Any]) -> Iterator[Checked]:
    duplicates = Duplicates(table)
    remaining = enumerate(table)
    while batch := list(islice(remaining, BATCH_ROWS)):
        read = [_proposal(table, row, model.taxonomy, defaults) for _, row in batch]
        answers = iter(model.predict_many([item for item, _ in read if isinstance(item, Proposal)]))
        for (place, row), (item, broken_paths) in zip(batch, read, strict=True):
            result = next(answers) if isinstance(item, Proposal) else item
            if "paths" not in result:
                result["error"]["detail"] = f"row {row.number}: {result['error']['detail']}"
            else:
                _amend(cast(Answer, result), broken_paths, duplicates.of(place))
            yield Checked(row, item if isinstance(item, Proposal) else None, result)


def _proposal(
    table: Table, row: Row, taxonomy: Taxonomy, defaults: Mapping[str, Any]
) -> tuple[Proposal | Failure, list[str]]:
    try:
        fields = {**defaults, **rows.text_fields(table, row)}
        fields["declared_codes"], broken_paths = rows.declared_codes(table, row, taxonomy)
        if within := rows.codes(table, row, "within", taxonomy):
            fields["within"] = within
        if top_k := text(table.cell(row, "top_k")):
            fields["top_k"] = int(top_k) if top_k.isdecimal() and len(top_k) < 9 else top_k
        if explain := text(table.cell(row, "explain")):
            fields["explain"] = _TRUTHS.get(explain.casefold(), explain)
        return as_proposal(fields), broken_paths
    except InputError as error:
        return failure(rows.row_id(table, row), error), []


def _amend(answer: Answer, broken_paths: list[str], duplicates: list[Duplicate]) -> None:
    """With what only a file can show."""
    if broken_paths:  # each of the levels' codes was judged, but together they are no path of the tree
        answer["declared"] += [
            Declared(code=path, name=None, probability=None, verdict="unknown_code", parts_at_level=None)
            for path in broken_paths
        ]
        answer["review_priority"] = 1.0
        _send_to_review(answer, "unknown_code")
    if duplicates:
        answer["duplicates"] = duplicates
        _send_to_review(answer, "duplicate")


def _send_to_review(answer: Answer, reason: ReviewReason) -> None:
    answer["needs_review"] = True
    if reason not in answer["review_reasons"]:
        answer["review_reasons"].append(reason)
