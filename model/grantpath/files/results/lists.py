"""What stands on a workbook's added sheets: the worklist, and with desks, each one's rows and load."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from grantpath.desks import Placement
from grantpath.files.cells import text
from grantpath.files.checking import Checked
from grantpath.files.results.added import AddedColumns
from grantpath.files.tables.table import Table
from grantpath.messages import Message, say, term, translated
from grantpath.proposals import FIELDS
from grantpath.worklist import Worklist

_LONGEST_TITLE = 200
_NAMING = ["source_row", "id", "title"]
_OF_ANSWER = ["verdict_details", "predicted_paths", "review_reasons", "undeclared_path", "duplicates"]
_REST = ["review_priority", "status", *_OF_ANSWER]
_PLACED = ["desk", "transfer_to", "joint_with"]
_LOADS = ["desk", "desk_load", "transfers_in", "transfers_out", "load_after_transfers", "joint_reviews"]

Record = dict[str, Any]


class Sheet(NamedTuple):
    notes: list[str]  # above its header
    columns: list[str]
    records: Iterable[Record]


class Lists:
    """`sheets` gives one for each of `titles`, once every row has been added."""

    def __init__(self, table: Table, added: AddedColumns) -> None:
        self._table, self._added = table, added
        self._desks = table.checking.model.desks
        self._worklist = Worklist(is_calibrated=table.checking.model.is_calibrated)
        self._records, self._record_ends = bytearray(), [0]  # as JSON, in a fraction of the memory
        self._placements: list[Placement] = []
        self.titles = [term("worklist", added.language)]
        if self._desks:
            self._no_desk = term("no_desk", added.language)
            self.titles += [term(name, added.language) for name in ("loads", "transfers", "joint_reviews")]
            self.titles += [*self._desks.names, self._no_desk]

    def add(self, item: Checked, cells: Record, source_row: int) -> None:
        """`cells` are the row's added ones, and `source_row` is its number in the workbook."""
        row, _, result = item
        decided = self._table.checking.decided_codes(row)
        title = next(filter(None, (text(self._table.cell(row, field)) for field in FIELDS)), "")
        status = self._worded(say("decided", codes=decided)) if decided else None
        rest = cells | {"status": status, "review_reasons": cells["review_reasons"] or cells["error"]}
        naming = [source_row, text(result["id"]), title[:_LONGEST_TITLE].encode(errors="replace").decode()]
        self._records += orjson.dumps(naming + [rest[name] for name in _REST])
        self._record_ends.append(len(self._records))
        self._worklist.add(result)
        if self._desks:
            self._placements.append(self._desks.place(result, decided))

    def sheets(self, main_sheet: str, decision_column: str) -> Iterator[Sheet]:
        order = self._worklist.order()
        notes = self._worklist.estimate(self._table.checking.budget)
        notes.append(say("where_to_decide", sheet=main_sheet, column=decision_column))
        columns = ["rank", *_NAMING, _REST[0], "expected_mistakes", *_REST[1:]]
        yield Sheet(
            list(map(self._worded, notes)), columns + _PLACED * bool(self._desks), self._ranked(order)
        )
        if self._desks:
            yield from self._of_desks([*self._desks.names, None], order)

    def _ranked(self, order: list[int]) -> Iterator[Record]:
        chances = self._worklist.chances()
        totals = [None] * len(order) if chances is None else np.cumsum(chances[order]).round(1).tolist()
        rank = 0
        for number, total in zip(order, totals, strict=True):
            record = self._record(number)
            is_answered = record["review_priority"] is not None
            rank += is_answered
            yield record | {"rank": rank, "expected_mistakes": total} if is_answered else record

    def _of_desks(self, desks: Sequence[str | None], order: list[int]) -> Iterator[Sheet]:
        roles: defaultdict[str | None, dict[int, str]] = defaultdict(dict)
        for number in order:
            desk, basis, transfer, joint = self._placements[number]
            for other in joint:
                roles[other][number] = "joint_review"
            if transfer:
                roles[transfer][number] = "transfer_in"
            roles[desk][number] = "transfer_out" if transfer else f"by_{basis}_code"
        yield Sheet([], _LOADS, (self._load(desk, Counter(roles[desk].values())) for desk in desks))
        columns = [*_NAMING, *_PLACED, *_REST]
        yield Sheet([], columns, (self._record(n) for n in order if self._placements[n].transfer))
        yield Sheet([], columns, (self._record(n) for n in order if self._placements[n].joint))
        for desk in desks:
            records = (self._record(n) | {"role": self._added.term(role)} for n, role in roles[desk].items())
            yield Sheet([], [*_NAMING, "role", *_PLACED, *_REST], records)

    def _load(self, desk: str | None, roles: Counter[str]) -> Record:
        arriving, leaving, joint = roles["transfer_in"], roles["transfer_out"], roles["joint_review"]
        own = roles.total() - arriving - joint
        counts = [own, arriving, leaving, own + arriving - leaving, joint]
        return dict(zip(_LOADS, [desk or self._no_desk, *counts], strict=True))

    def _record(self, number: int) -> Record:
        start, end = self._record_ends[number : number + 2]
        record = dict(zip(_NAMING + _REST, orjson.loads(self._records[start:end]), strict=True))
        if self._desks:
            desk, _, transfer, joint = self._placements[number]
            record |= {"desk": desk, "transfer_to": transfer, "joint_with": "; ".join(joint)}
        return record

    def _worded(self, message: Message) -> str:
        return translated(message.code, message.params, self._added.language)
