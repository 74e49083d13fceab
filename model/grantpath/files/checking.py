"""Sends a file of proposals through a model: for the command line, the upload and Python alike."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol, cast

from grantpath.answers import Answer, Declared
from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.calls.columns import assign
from grantpath.files.calls.opening import read_call, require_clear
from grantpath.files.cells import text
from grantpath.files.formats.grids import Row
from grantpath.files.tables.table import Table
from grantpath.messages import say, shortened
from grantpath.problems import Failure, failure
from grantpath.proposals import Proposal, as_proposal
from grantpath.taxonomy import Taxonomy

__all__ = ["Checked", "Model", "check", "read_call"]

BATCH_ROWS = 256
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


def check(table: Table, model: Model, **defaults: Any) -> Iterator[Checked]:
    """A result for each row, in order. `defaults` are within, top_k and explain, unless a row says."""
    taxonomy = model.taxonomy
    within = as_proposal({"title": "any", **defaults}).within  # a bad option is no fault of the rows
    defaults["within"] = taxonomy.split(*within)
    if unknown := [code for code in defaults["within"] if taxonomy.find(code) is None]:
        raise InputError(say("unknown_scope", field="within", item=shortened(unknown, 5)), "within")
    assign(table, taxonomy)
    require_clear(table)
    return _results(table, model, defaults)


def _results(table: Table, model: Model, defaults: Mapping[str, Any]) -> Iterator[Checked]:
    remaining = iter(table)
    while batch := list(islice(remaining, BATCH_ROWS)):
        read = [_proposal(table, row, model.taxonomy, defaults) for row in batch]
        answers = iter(model.predict_many([item for item, _ in read if isinstance(item, Proposal)]))
        for row, (item, broken_paths) in zip(batch, read, strict=True):
            result = next(answers) if isinstance(item, Proposal) else item
            if "paths" not in result:
                result["error"]["detail"] = f"row {row.number}: {result['error']['detail']}"
            elif broken_paths:
                _dispute(cast(Answer, result), broken_paths)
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


def _dispute(answer: Answer, broken_paths: list[str]) -> None:
    """Each of the levels' codes was judged, but together they are no path of the tree."""
    answer["declared"] += [
        Declared(code=path, name=None, probability=None, verdict="unknown_code", parts_at_level=None)
        for path in broken_paths
    ]
    answer["needs_review"] = True
    if "unknown_code" not in answer["review_reasons"]:
        answer["review_reasons"].append("unknown_code")
