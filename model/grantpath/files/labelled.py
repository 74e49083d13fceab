"""Reads proposals with their true codes, for training and evaluation, from files as an agency keeps them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.calls.columns import CODE_FIELDS, assign, content_notes, reading
from grantpath.files.calls.opening import holding_proposals, is_code_list, require_clear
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
from grantpath.files.tables.table import Column, Table
from grantpath.messages import Message, say, spans
from grantpath.proposals import Proposal, as_proposal
from grantpath.taxonomy import Taxonomy

__all__ = ["History", "Labelled", "read_code_map", "read_labelled"]


class Origin(NamedTuple):
    source: str  # a file, or one of its sheets
    row: int


@dataclass
class Labelled:
    proposals: list[Proposal]
    ends: list[list[int]]  # for each proposal, the nodes at which its true paths end
    notes: list[str]  # for the user
    files: list[Path] = field(default_factory=list)  # that they were read from
    origins: list[Origin] = field(default_factory=list)  # for each proposal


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

    def __init__(self, taxonomy: Taxonomy, options: Options, code_maps: Sequence[CodeMap] = ()) -> None:
        self.taxonomy, self.options = taxonomy, options
        self.bad_rows: list[BadRow] = []
        self._editions = Editions(taxonomy, code_maps)
        self._columns: list[Column] = []
        self._texts: set[tuple[str, ...]] = set()  # of the set that is being read

    def read(self, sources: Iterable[Source], apart_from: Collection[Path] = ()) -> Labelled:
        """Each source is a file or a folder. The files `apart_from` are passed over in folders."""
        labelled = Labelled([], [], [])
        self._editions.moved.clear()
        self._texts.clear()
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
        if not labelled.proposals:
            raise refusal(self.bad_rows) if self.bad_rows else InputError("no file holds any proposals")
        labelled.notes += [say("codes_moved", map=name, count=n) for name, n in self._editions.moved.items()]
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
                if table.fields.keys().isdisjoint(CODE_FIELDS):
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
        repeats: list[int] = []
        # Serial numbers may start again under each caption.
        has_ids = any(column.rank != Rank.LAST_RESORT for column in table.fields.get("id", ()))
        for row in table:
            try:
                proposal = as_proposal(rows.text_fields(table, row))
                ends, faults = self._labels(table, row)
            except Ambiguous as error:
                raise InputError(f"{name}: row {row.number}: {error}") from None
            except InputError as error:
                self.bad_rows.append(BadRow(name, table, row, [str(error)]))
                continue
            texts = proposal.texts
            first, same = first_with_id.setdefault(proposal.id, (row.number, (texts, ends)))
            if has_ids and proposal.id is not None and same != (texts, ends):
                faults.append(say("duplicate_id", id=str(proposal.id), row=str(first)))
            if faults:
                self.bad_rows.append(BadRow(name, table, row, faults))
                continue
            if texts in self._texts:
                repeats.append(row.number)
            self._texts.add(texts)
            labelled.proposals.append(proposal)
            labelled.ends.append(ends)
            labelled.origins.append(Origin(name, row.number))
        return _notes(table, repeats)

    def _labels(self, table: Table, row: Row) -> tuple[list[int], list[str]]:
        """The ends of the row's paths, and its faults."""
        codes = self._editions.codes(table, row, _codes)
        index = self.taxonomy.index
        faults: list[str] = [say("unknown_label", code=code[:40]) for code in codes if code not in index]
        ends = self.taxonomy.deepest([index[code] for code in codes if code in index])
        return ends, faults if codes else [say("no_code")]


def _codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    if _has_true_codes(table):
        return rows.codes(table, row, "codes", taxonomy)
    codes, broken_paths = rows.declared_codes(table, row, taxonomy)
    if broken_paths:
        raise InputError(say("levels_do_not_nest", codes=broken_paths))
    return codes


def _has_true_codes(table: Table) -> bool:
    return any(column.sample for column in table.fields.get("codes", ()))


def _notes(table: Table, repeats: list[int]) -> list[Message]:
    notes = [] if _has_true_codes(table) else [say("declared_as_truth")]
    if any(column.header != table.field_of(column) for column in table.columns.values()):
        notes += reading(table)
    notes += content_notes(table) + table.skip_notes()
    if repeats:
        notes.append(say("same_text", count=len(repeats), rows=spans(repeats)))
    return notes
