"""Sends a file of proposals through a model: for the command line, the upload and Python alike."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

from grantpath.answers import Answer
from grantpath.errors import InputError
from grantpath.files import rows
from grantpath.files.cells import text
from grantpath.files.formats import Row
from grantpath.files.headers import PROPOSALS
from grantpath.files.tables import Source, Table, about, read_table
from grantpath.problems import Failure, failure
from grantpath.proposals import Proposal, as_proposal
from grantpath.taxonomy import Taxonomy

BATCH_ROWS = 256
# The marks that call for a person, gravest first.
DOUBTS = ("error", "disagrees", "unknown_code", "needs_review")
_TRUTHS = {"true": True, "1": True, "是": True, "false": False, "0": False, "否": False}


class Model(Protocol):
    """A Predictor, or the service's queue in front of one."""

    @property
    def taxonomy(self) -> Taxonomy: ...

    def predict_many(self, items: Sequence[Proposal], /) -> list[Answer | Failure]: ...


class Checked(NamedTuple):
    row: Row
    proposal: Proposal | None  # None if the row could not be read as one
    result: Answer | Failure


def read_call(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    max_rows: int | None = None,
) -> Table:
    """Open a file of proposals. Faults of the whole file raise InputError here, before any work."""
    with about(source):
        table = read_table(source, PROPOSALS, columns, sheet, max_rows)
        if not table.size:
            raise InputError("it has a header but no proposals")
        return table


def check(table: Table, model: Model, **defaults: Any) -> Iterator[Checked]:
    """A result for each row, in order. `defaults` are within, top_k and explain, unless a row says."""
    within = as_proposal({"title": "any", **defaults}).within  # a bad option is no fault of the rows
    defaults["within"] = [code for typed in within for code in model.taxonomy.split(typed)]
    if unknown := [code for code in defaults["within"] if model.taxonomy.find(code) is None]:
        raise InputError(f"within: the model's taxonomy has no code {', '.join(unknown)}", "within")
    return _results(table, model, defaults)


def marks(result: Answer | Failure) -> set[str]:
    """What a summary counts of this result: its verdicts, its flags, or that it is an error."""
    if "error" in result:
        return {"error"}
    flags = {flag for flag in ("interdisciplinary", "needs_review") if result.get(flag)}
    return flags | {declared["verdict"] for declared in result["declared"]}


def _results(table: Table, model: Model, defaults: Mapping[str, Any]) -> Iterator[Checked]:
    remaining = iter(table)
    while batch := list(islice(remaining, BATCH_ROWS)):
        read = [_proposal(table, row, model.taxonomy, defaults) for row in batch]
        answers = iter(model.predict_many([item for item in read if isinstance(item, Proposal)]))
        for row, item in zip(batch, read, strict=True):
            result = next(answers) if isinstance(item, Proposal) else item
            if "paths" not in result:
                result["error"]["detail"] = f"row {row.number}: {result['error']['detail']}"
            yield Checked(row, item if isinstance(item, Proposal) else None, result)


def _proposal(table: Table, row: Row, taxonomy: Taxonomy, defaults: Mapping[str, Any]) -> Proposal | Failure:
    try:
        fields = {**defaults, **rows.text_fields(table, row)}
        fields["declared_codes"] = rows.declared_codes(table, row, taxonomy)
        if within := rows.codes(table, row, "within", taxonomy):
            fields["within"] = within
        if top_k := text(table.cell(row, "top_k")):
            fields["top_k"] = int(top_k) if top_k.isdecimal() and len(top_k) < 9 else top_k
        if explain := text(table.cell(row, "explain")):
            fields["explain"] = _TRUTHS.get(explain.casefold(), explain)
        return as_proposal(fields)
    except InputError as error:
        return failure(rows.row_id(table, row), error)
