"""What the page shows of an uploaded file: how it is read, and then its checked rows."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import orjson

from grantpath.answers import DECIMALS
from grantpath.files.calls.opening import holding_proposals
from grantpath.files.calls.summary import DOUBTS, Summary, marks, outcome
from grantpath.files.cells import text
from grantpath.files.checking import Checked, Checking
from grantpath.files.tables.sources import Options
from grantpath.files.tables.table import Column, Table
from grantpath.files.writers import write_workbook
from grantpath.messages import Message
from grantpath.taxonomy import Taxonomy

_SAMPLES, _SAMPLE_CHARACTERS = 3, 120


def reading(tables: Sequence[Table], options: Options, taxonomy: Taxonomy) -> dict[str, Any]:
    """Every sheet with its columns, so that the page can offer a choice without asking again."""
    named = [table for table in tables if options.sheet == table.grid.name]
    likeliest = (named or holding_proposals(tables, taxonomy))[0]
    sheets = [
        {
            "name": table.grid.name,
            "rows": table.size,
            "columns": [_column(table, column) for column in table.own_columns()],
            "questions": _worded(dict.fromkeys(question.message for question in table.questions)),
        }
        for table in tables
    ]
    is_text = likeliest.grid.kind in ("text", "json", "markup")
    return {"sheets": sheets, "sheet": likeliest.grid.name, "is_text": is_text}


def report(table: Table, checked: Iterable[Checked], model_id: str) -> bytes:
    """With the workbook too, so that its download needs no second run."""
    summary = Summary(table)
    # The rows are kept as JSON, and the whole is put together by hand, in a fraction of the memory.
    rows, ends = bytearray(), [0]

    def listing() -> Iterator[Checked]:
        for item in summary.counting(checked):
            rows.extend(orjson.dumps(_row(item, table.checking)))
            ends.append(len(rows))
            yield item

    write_workbook(workbook := io.BytesIO(), table, listing())
    order, chances = summary.worklist.order(), summary.worklist.chances()
    rest = {
        "model": model_id,
        "summary": _worded(summary.verdicts()),
        "estimate": _worded(summary.worklist.estimate(table.checking.budget)),
        "chances": None if chances is None else chances[order].round(DECIMALS).tolist(),
        "columns": [{"header": column.name, "field": _use(table, column)} for column in table.own_columns()],
        "notes": summary.notes(),
        "messages": _worded(summary.notes()),
    }
    out = io.BytesIO()
    out.write(orjson.dumps(rest)[:-1] + b',"rows":[')
    for place, number in enumerate(order):
        out.write(b"," * bool(place) + rows[ends[number] : ends[number + 1]])
    rows.clear()
    out.write(b'],"workbook":"')
    workbook.seek(0)
    out.writelines(map(base64.b64encode, iter(partial(workbook.read, 3 * 2**16), b"")))
    out.write(b'"}')
    return out.getvalue()


def _worded(messages: Iterable[str]) -> list[dict[str, Any]]:
    return [{"code": one.code, "params": one.params} for one in messages if isinstance(one, Message)]


def _use(table: Table, column: Column) -> str | None:
    return "abstract" if column in table.spare_abstracts else table.field_of(column)


def _column(table: Table, column: Column) -> dict[str, Any]:
    asked = next((question for question in table.questions if column in question.columns), None)
    return {
        "key": column.key,
        "header": column.header,
        "samples": [text(cell)[:_SAMPLE_CHARACTERS] for cell in islice(column.sample.values(), _SAMPLES)],
        "field": table.field_of(column) or (asked and asked.suggestion),
        "is_spare": column in table.spare_abstracts,
        "is_asked": asked is not None,
    }


def _row(item: Checked, checking: Checking) -> dict[str, Any]:
    found, decided, desks = outcome(item.result), checking.decided_codes(item.row), checking.model.desks
    return {
        "decided": decided,
        "placement": desks.place(item.result)._asdict() if desks else None,
        "row": item.row.number,
        "outcome": found,
        "doubt": found if found in DOUBTS else None,
        "marks": sorted(marks(item.result)),
        "proposal": item.proposal and item.proposal.model_dump(exclude_defaults=True),
        "result": item.result,
    }
