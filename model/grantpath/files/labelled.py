"""Reads past proposals with their codes, from files as an agency keeps them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.calls.columns import CODE_FIELDS, assign, content_notes, reading
from grantpath.files.calls.opening import holding_proposals, is_code_list, require_clear
from grantpath.files.cells import is_nothing, text
from grantpath.files.formats.grids import Row
from grantpath.files.history.bad_rows import BadRow, refusal
from grantpath.files.history.code_maps import CodeMap, read_code_map
from grantpath.files.history.editions import Ambiguous, Editions
from grantpath.files.history.folders import history_files
from grantpath.files.tables.headers import LABELLED, Rank
from grantpath.files.tables.sources import (
    Options,
    Source,
    about,
    check_columns,
    name_of,
    on_sheet,
    read_tables,
    sheet_names,
    source_notes,
)
from grantpath.files.tables.table import Column, Table, cells_of
from grantpath.messages import Message, say, spans
from grantpath.proposals import Proposal, as_proposal
from grantpath.taxonomy import Taxonomy

__all__ = ["History", "Labelled", "read_code_map", "read_labelled"]


class Origin(NamedTuple):
    source: str  # a file, or one of its sheets
    row: int


@dataclass
class Labelled:
    proposals: list[Proposal]  # with their declared codes, if the file has true or decided ones as well
    ends: list[list[int]]  # for each proposal, the nodes at which its true paths end
    notes: list[str]  # for the user
    files: list[Path] = field(default_factory=list)  # that they were read from
    origins: list[Origin] = field(default_factory=list)  # for each proposal


class _Seen(NamedTuple):
    place: int  # among the proposals
    table: Table
    is_decided: bool


def read_labelled(
    path: Source,
    taxonomy: Taxonomy,
    *,
    columns: Mapping[str, str] | None = None,
    code_map: Mapping[str, list[str]] | None = None,
) -> Labelled:
    """Checks the whole file or folder, and raises one InputError that lists every fault with its rows."""
    history = History(taxonomy, Options(columns or {}), [CodeMap(code_map)] if code_map else [])
    labelled = history.read([path])
    history.check()
    return labelled


class History:
    """Reads any number of sets, such as train and dev. `check` then refuses whatever was wrong in any."""

    def __init__(
        self,
        taxonomy: Taxonomy,
        options: Options,
        code_maps: Sequence[CodeMap] = (),
        *,
        needs_codes: bool = True,
    ) -> None:
        """Without `needs_codes`, a row may have none or unknown ones, and each proposal gets its `codes`."""
        self.taxonomy, self.options, self._needs_codes = taxonomy, options, needs_codes
        self.bad_rows: list[BadRow] = []
        self._editions = Editions(taxonomy, code_maps)
        self._columns: list[Column] = []
        self._seen: dict[tuple[str, ...], _Seen] = {}  # by their texts, the proposals of the set being read

    def read(self, sources: Iterable[Source], apart_from: Collection[Path] = ()) -> Labelled:
        """Each source is a file or a folder. The files `apart_from` are passed over in folders."""
        labelled = Labelled([], [], [])
        self._editions.moved.clear()
        self._seen.clear()
        parts = list(history_files(sources, apart_from, labelled.notes))
        for source, is_found in parts:
            with about(source):
                tables, notes = self._tables(source, is_found)
            for table in tables:
                name = f"{name_of(source)} [{table.grid.name}]" if len(tables) > 1 else name_of(source)
                before = len(labelled.ends)
                own = [*self._read(table, name, labelled), *(notes if table is tables[0] else [])]
                if len(parts) > 1 or len(tables) > 1:
                    labelled.notes.append(say("source", name=name, rows=len(labelled.ends) - before))
                    own = [note.reworded(f"  {note}", source=name) for note in own]
                labelled.notes += own
            labelled.files += [table.path for table in tables[:1] if table.path]
            if not tables:
                labelled.notes.append(say("source_skipped", name=name_of(source)))
        self._seen.clear()
        if not labelled.proposals:
            raise refusal(self.bad_rows) if self.bad_rows else InputError("no file holds any proposals")
        labelled.notes += [
            say("codes_moved", map=name, count=n) for name, n in (+self._editions.moved).items()
        ]
        return labelled

    def check(self, *, skip_bad_rows: bool = False) -> None:
        check_columns(self._columns, self.options.columns)
        self._editions.check_scopes()
        if self.bad_rows and not skip_bad_rows:
            raise refusal(self.bad_rows)

    def _tables(self, source: Source, is_found: bool) -> tuple[list[Table], list[Message]]:
        """Every sheet with proposals is read: a workbook often has one for each year."""
        found = read_tables(source, LABELLED, self.options)
        for table in found:
            assign(table, self._editions.all_codes)
        sheet = self.options.sheet if sheet_names(found) else None
        tables = holding_proposals(on_sheet(found, sheet), self.taxonomy)
        if is_found and all(is_code_list(table, self.taxonomy) or not table.size for table in tables):
            return [], []
        for table in tables:
            try:
                require_clear(table)
                if self._needs_codes and table.fields.keys().isdisjoint([*CODE_FIELDS, "decided_codes"]):
                    raise InputError(say("no_code_column", headers=table.headers), "column")
            except InputError as error:
                if len(tables) == 1:
                    raise
                raise InputError(
                    f"sheet {table.grid.name}: {error}\n--sheet NAME reads one sheet alone"
                ) from None
            self._columns += table.columns.values()
        return tables, source_notes(tables, found)

    def _read(self, table: Table, name: str, labelled: Labelled) -> list[Message]:
        """Adds the table's sound rows, and gives the notes on it."""
        first_with_id: dict[object, tuple[int, object]] = {}
        noted: defaultdict[str, list[int]] = defaultdict(list)  # rows, by the code of a message
        # Serial numbers may start again under each caption.
        has_ids = any(column.rank != Rank.LAST_RESORT for column in table.fields.get("id", ()))
        for row in table:
            is_decided = _is_decided(table, row)
            try:
                proposal, codes = self._proposal(table, row)
                faults = self._faults(codes)
            except Ambiguous as error:
                raise InputError(f"{name}: row {row.number}: {error}") from None
            except InputError as error:
                proposal, faults = None, [str(error)]
            if faults and not is_decided and _was_reported(table, row):
                noted["undecided_left_out"].append(row.number)
                continue
            if proposal:
                ends = self.taxonomy.deepest(
                    [self.taxonomy.index[c] for c in codes if c in self.taxonomy.index]
                )
                first, same = first_with_id.setdefault(proposal.id, (row.number, (proposal.texts, ends)))
                if has_ids and proposal.id is not None and same != (proposal.texts, ends):
                    faults.append(say("duplicate_id", id=str(proposal.id), row=str(first)))
                if not faults:
                    seen = _Seen(len(labelled.ends), table, is_decided)
                    note, faults = self._add(labelled, proposal, ends, Origin(name, row.number), seen)
                    noted[note].append(row.number)
            if faults:
                self.bad_rows.append(BadRow(name, table, row, faults))
                continue
            if is_decided:
                noted["decisions_used"].append(row.number)
            if not all(map(self.taxonomy.index.__contains__, codes)):
                noted["codes_as_typed"].append(row.number)
        return self._notes(table) + [
            say(c, count=len(found), rows=spans(found)) for c, found in noted.items() if c
        ]

    def _proposal(self, table: Table, row: Row) -> tuple[Proposal, list[str]]:
        """With the codes that hold for it, in today's edition."""
        proposal = as_proposal(rows.text_fields(table, row))
        codes = self._editions.codes(table, row, _codes)
        if not self._needs_codes:
            proposal.codes = codes
        elif _has_filled(table, "codes", "decided_codes"):
            with suppress(InputError):  # they only serve to score the worklist
                proposal.declared_codes = self._editions.codes(table, row, _declared, is_counted=False)
        return proposal, codes

    def _faults(self, codes: list[str]) -> list[str]:
        if not self._needs_codes:
            return []
        unknown = [code for code in codes if code not in self.taxonomy.index]
        return [say("unknown_label", code=code[:40]) for code in unknown] if codes else [say("no_code")]

    def _add(
        self, labelled: Labelled, proposal: Proposal, ends: list[int], origin: Origin, seen: _Seen
    ) -> tuple[str, list[str]]:
        """Gives the code of any note on the row, and its faults.

        A checked workbook may lie beside its original, or beside a colleague's copy. A decision in any holds.
        """
        earlier = self._seen.setdefault(proposal.texts, seen)
        is_copy = earlier.table is not seen.table and labelled.proposals[earlier.place].id == proposal.id
        if not (is_copy and any("decided_codes" in own.table.fields for own in (earlier, seen))):
            labelled.proposals.append(proposal)
            labelled.ends.append(ends)
            labelled.origins.append(origin)
            return "" if earlier is seen else "same_text", []
        place = earlier.place
        if seen.is_decided and earlier.is_decided and set(ends) != set(labelled.ends[place]):
            source, row = labelled.origins[place]
            return "", [say("decided_otherwise", name=source, row=str(row))]
        if seen.is_decided:
            labelled.proposals[place], labelled.ends[place], labelled.origins[place] = proposal, ends, origin
            self._seen[proposal.texts] = seen._replace(place=place)
        return "taken_once", []

    def _notes(self, table: Table) -> list[Message]:
        notes = (
            [say("declared_as_truth")]
            if self._needs_codes and not _has_filled(table, "codes", "decided_codes")
            else []
        )
        if any(column.header != table.field_of(column) for column in table.own_columns()):
            notes += reading(table)
        return notes + content_notes(table) + table.skip_notes()


def _codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    if _is_decided(table, row):
        return rows.codes(table, row, "decided_codes", taxonomy)
    if _has_filled(table, "codes"):
        return rows.codes(table, row, "codes", taxonomy)
    return _declared(table, row, taxonomy)


def _declared(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    codes, broken_paths = rows.declared_codes(table, row, taxonomy)
    if broken_paths:
        raise InputError(say("levels_do_not_nest", codes=broken_paths))
    return codes


def _has_filled(table: Table, *fields: str) -> bool:
    return any(column.sample for name in fields for column in table.fields.get(name, ()))


def _is_decided(table: Table, row: Row) -> bool:
    return not all(is_nothing(text(cell)) for cell in table.cells(row, "decided_codes"))


def _was_reported(table: Table, row: Row) -> bool:
    """Whether a check of this file showed the row to staff as one with an error, or without a known code."""
    if "verdict" not in table.added_places:
        return False
    verdict = text(next(iter(cells_of(row, [table.columns[table.added_places["verdict"]]])), None))
    return not verdict or "unknown_code" in verdict
