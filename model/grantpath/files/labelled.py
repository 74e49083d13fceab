"""Reads past proposals with their codes, from files as an agency keeps them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.calls.columns import CODE_FIELDS, assign, content_notes, reading
from grantpath.files.calls.opening import holding_proposals, is_code_list, require_clear
from grantpath.files.formats.grids import Row
from grantpath.files.history import decisions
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
    proposals: list[Proposal]  # with their declared codes, if the file has true or decided ones as well
    ends: list[list[int]]  # for each proposal, the nodes at which its true paths end
    notes: list[str]  # for the user
    files: list[Path] = field(default_factory=list)  # that they were read from
    origins: list[Origin] = field(default_factory=list)  # for each proposal


class _Example(NamedTuple):
    proposal: Proposal
    ends: list[int]
    origin: Origin
    key: int  # a hash of its id and texts
    is_decided: bool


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
        into_archive: Callable[[int, Proposal], None] | None = None,
    ) -> None:
        """`into_archive` takes each proposal with its place, so that they are not all held at once.

        Such a proposal has its `codes`, which may be none, or unknown ones.
        """
        self.taxonomy, self.options = taxonomy, options
        self._into_archive = into_archive
        self.bad_rows: list[BadRow] = []
        self._editions = Editions(taxonomy, code_maps)
        self._columns: list[Column] = []
        # Of the set that is being read: its examples by their keys, and the hashes of their texts.
        self._seen: dict[int, _Seen] = {}
        self._texts: set[int] = set()

    def read(self, sources: Iterable[Source], apart_from: Collection[Path] = ()) -> Labelled:
        """Each source is a file or a folder. The files `apart_from` are passed over in folders."""
        labelled = Labelled([], [], [])
        self._editions.moved.clear()
        self._seen, self._texts = {}, set()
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
        if not labelled.ends:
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
                if not (self._into_archive or table.fields.keys() & {*CODE_FIELDS, "decided_codes"}):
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
        first_with_id: dict[object, tuple[int, int]] = {}
        noted: defaultdict[str, list[int]] = defaultdict(list)  # rows, by the code of a message
        # Serial numbers may start again under each caption.
        has_ids = any(column.rank != Rank.LAST_RESORT for column in table.fields.get("id", ()))
        for row in table:
            try:
                found, faults = self._example(table, row, Origin(name, row.number))
            except Ambiguous as error:
                raise InputError(f"{name}: row {row.number}: {error}") from None
            except InputError as error:
                found, faults = None, [str(error)]
            if faults and decisions.was_left_open(table, row):
                noted["undecided_left_out"].append(row.number)
                continue
            if found and has_ids and found.proposal.id is not None:
                content = hash((found.proposal.texts, *found.ends))
                first, same = first_with_id.setdefault(found.proposal.id, (row.number, content))
                if same != content:
                    faults.append(say("duplicate_id", id=str(found.proposal.id), row=str(first)))
            if found and not (faults := faults or self._conflicts(found, table, labelled)):
                for note in self._add(found, table, labelled):
                    noted[note].append(row.number)
            else:
                self.bad_rows.append(BadRow(name, table, row, faults))
        return self._notes(table) + [
            say(code, count=len(own), rows=spans(own)) for code, own in noted.items()
        ]

    def _example(self, table: Table, row: Row, origin: Origin) -> tuple[_Example, list[str]]:
        """With the faults of its codes."""
        proposal, index = as_proposal(rows.text_fields(table, row)), self.taxonomy.index
        codes = self._editions.codes(table, row, decisions.codes_that_hold)
        ends = self.taxonomy.deepest([index[code] for code in codes if code in index])
        key = hash((proposal.id, proposal.texts))
        found = _Example(proposal, ends, origin, key, decisions.is_decided(table, row))
        if self._into_archive:
            proposal.codes = codes
            return found, []
        if table.has_filled("codes", "decided_codes"):
            with suppress(InputError):  # they only serve to score the worklist
                proposal.declared_codes = self._editions.codes(
                    table, row, decisions.declared_codes, is_counted=False
                )
        faults: list[str] = [say("unknown_label", code=code[:40]) for code in codes if code not in index]
        return found, faults if codes else [say("no_code")]

    def _earlier_copy(self, found: _Example, table: Table) -> _Seen | None:
        """A checked workbook may lie beside its original, or beside a colleague's copy."""
        seen = self._seen.get(found.key)
        is_copy = seen and seen.table is not table and "decided_codes" in {*seen.table.fields, *table.fields}
        return seen if is_copy else None

    def _conflicts(self, found: _Example, table: Table, labelled: Labelled) -> list[str]:
        copy = self._earlier_copy(found, table) if found.is_decided else None
        if not (copy and copy.is_decided) or set(found.ends) == set(labelled.ends[copy.place]):
            return []
        source, row = labelled.origins[copy.place]
        return [say("decided_otherwise", name=source, row=str(row))]

    def _add(self, found: _Example, table: Table, labelled: Labelled) -> Iterator[str]:
        """Gives the codes of the notes on the row. Of several copies, one with a decision is kept."""
        copy, texts = self._earlier_copy(found, table), hash(found.proposal.texts)
        if copy or texts in self._texts:
            yield "taken_once" if copy else "same_text"
        if found.is_decided:
            yield "decisions_used"
        elif copy:
            return
        if not all(code in self.taxonomy.index for code in found.proposal.codes):
            yield "codes_as_typed"
        place = copy.place if copy else len(labelled.ends)
        self._seen[found.key] = _Seen(place, table, found.is_decided)
        self._texts.add(texts)
        labelled.ends[place : place + 1], labelled.origins[place : place + 1] = [found.ends], [found.origin]
        if self._into_archive:
            self._into_archive(place, found.proposal)
        else:
            labelled.proposals[place : place + 1] = [_compact(found.proposal)]

    def _notes(self, table: Table) -> list[Message]:
        has_truth = self._into_archive or table.has_filled("codes", "decided_codes")
        notes = [] if has_truth else [say("declared_as_truth")]
        if any(column.header != table.field_of(column) for column in table.own_columns()):
            notes += reading(table)
        return notes + content_notes(table) + table.skip_notes()


def _compact(proposal: Proposal) -> Proposal:
    """Validation leaves a UTF-8 copy on a string, which more than doubles Chinese. A new string has none."""
    if proposal.abstract:
        proposal.abstract = proposal.abstract.encode().decode()
    return proposal
