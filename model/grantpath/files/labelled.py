"""Reads proposals with their true codes, for training and evaluation, from files as an agency keeps them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grantpath.errors import InputError
from grantpath.files import rows
from grantpath.files.bad_rows import BadRow, refusal
from grantpath.files.calls import holding_proposals, is_code_list, require_clear
from grantpath.files.cells import text
from grantpath.files.code_maps import CodeMap, Edition, read_code_map
from grantpath.files.columns import CODE_FIELDS, assign, content_notes, reading
from grantpath.files.formats import is_table_name
from grantpath.files.grids import Row
from grantpath.files.headers import LABELLED, Rank
from grantpath.files.sources import (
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
from grantpath.files.tables import Column, Table
from grantpath.messages import Message, say, shortened, spans
from grantpath.proposals import Proposal, as_proposal
from grantpath.taxonomy import Node, Taxonomy

__all__ = ["History", "Labelled", "read_code_map", "read_labelled"]

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass
class Labelled:
    proposals: list[Proposal]
    ends: list[list[int]]  # for each proposal, the nodes at which its true paths end
    notes: list[str]  # for the user
    files: list[Path] = field(default_factory=list)  # that they were read from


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
        self._editions = [Edition(taxonomy, code_map) for code_map in code_maps]
        old = dict.fromkeys(code for edition in self._editions for code in edition.known.codes)
        gone = [Node(code, "") for code in old if code not in taxonomy.index]
        self._any_edition = Taxonomy([*taxonomy.nodes, *gone]) if gone else taxonomy
        self._columns: list[Column] = []
        self._covered: set[Edition] = set()
        self._moved: Counter[Edition] = Counter()

    def read(self, sources: Iterable[Source], apart_from: Collection[Path] = ()) -> Labelled:
        """Each source is a file or a folder. The files `apart_from` are passed over in folders."""
        labelled = Labelled([], [], [])
        self._moved.clear()
        parts = list(_files(sources, apart_from, labelled.notes))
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
        labelled.notes += [say("codes_moved", map=e.code_map.name, count=n) for e, n in self._moved.items()]
        return labelled

    def check(self, *, skip_bad_rows: bool = False) -> None:
        check_columns(self._columns, self.options.columns)
        for edition in self._editions:
            if edition not in self._covered:
                code_map = edition.code_map
                raise InputError(f"{code_map.name} is given for {code_map.scope}, but no row is from there")
        if self.bad_rows and not skip_bad_rows:
            raise refusal(self.bad_rows)

    def _tables(self, source: Source, is_found: bool) -> tuple[list[Table], list[Message]]:
        """Every sheet with proposals is read: a workbook often has one for each year."""
        found = read_tables(source, LABELLED, self.options)
        for table in found:
            assign(table, self._any_edition)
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
        seen, repeats = {proposal.texts for proposal in labelled.proposals}, []
        # Serial numbers may start again under each caption.
        has_ids = any(column.rank != Rank.LAST_RESORT for column in table.fields.get("id", ()))
        for row in table:
            try:
                proposal = as_proposal(rows.text_fields(table, row))
                ends, faults = self._labels(table, row)
            except _Ambiguous as error:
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
            repeats += [row.number] * (texts in seen)
            seen.add(texts)
            labelled.proposals.append(proposal)
            labelled.ends.append(ends)
        return _notes(table, repeats)

    def _labels(self, table: Table, row: Row) -> tuple[list[int], list[str]]:
        """The ends of the row's paths, and its faults."""
        edition = self._edition(table, row) if self._editions else None
        codes = _codes(table, row, edition.known if edition else self.taxonomy)
        if edition and any(map(edition.moved, codes)):
            reused = [code for code in codes if code in edition.moves and code in self.taxonomy.index]
            if reused and edition.code_map.scope is None:
                raise _Ambiguous(_reuse(edition.code_map.name, reused[0]))
            self._moved[edition] += 1
            codes = [new for code in codes for new in edition.moved(code) or [code]]
        index = self.taxonomy.index
        faults: list[str] = [say("unknown_label", code=code[:40]) for code in codes if code not in index]
        ends = self.taxonomy.deepest([index[code] for code in codes if code in index])
        return ends, faults if codes else [say("no_code")]

    def _edition(self, table: Table, row: Row) -> Edition | None:
        year = _year(table, row)
        covering = []
        for edition in self._editions:
            covers = edition.code_map.covers(table, year)
            if covers is None and any(map(edition.moved, _codes(table, row, edition.known))):
                raise InputError(say("no_year"))
            covering += [edition] * bool(covers)
        if len(covering) > 1:
            names = " and ".join(edition.code_map.name for edition in covering)
            raise _Ambiguous(f"{names} both apply; give each map its own years or files, as in MAP@2016-2020")
        self._covered.update(covering)
        return covering[0] if covering else None


class _Ambiguous(InputError):
    """No fault of one row, so it cannot be skipped."""


def _reuse(name: str, code: str) -> str:
    return (
        f"{name} moves {code}, which is a code of today's taxonomy too, so the row may be of either edition. "
        f"Say which rows are old: --code-map {name}@-2020 for years, {name}@FILE for a file, folder or "
        f"sheet, or {name}@all"
    )


def _codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    if _has_true_codes(table):
        return rows.codes(table, row, "codes", taxonomy)
    codes, broken_paths = rows.declared_codes(table, row, taxonomy)
    if broken_paths:
        raise InputError(say("levels_do_not_nest", codes=broken_paths))
    return codes


def _has_true_codes(table: Table) -> bool:
    return any(column.sample for column in table.fields.get("codes", ()))


def _year(table: Table, row: Row) -> int | None:
    """From the row's own cell, or else from the name of its sheet, file or folder."""
    path = table.path or Path()
    names = [table.grid.name, path.name, path.parent.name]
    for name in [text(table.cell(row, "year"))] if "year" in table.fields else names:
        if years := set(_YEAR.findall(name)):
            return int(years.pop()) if len(years) == 1 else None
    return None


def _files(
    sources: Iterable[Source], apart_from: Collection[Path], notes: list[str]
) -> Iterator[tuple[Source, bool]]:
    """Each file once, and whether it was found in a folder."""
    seen = set[Path]()
    passed_over = {path.resolve() for path in apart_from}
    for source in sources:
        if isinstance(source, bytes):
            yield source, False
            continue
        is_folder = Path(source).is_dir()
        found = _in_folder(Path(source), passed_over, notes) if is_folder else [Path(source)]
        yield from ((path, is_folder) for path in found if path.resolve() not in seen)
        seen.update(path.resolve() for path in found)


def _in_folder(folder: Path, passed_over: set[Path], notes: list[str]) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.resolve() not in passed_over
        and not any(part.startswith((".", "~")) for part in path.relative_to(folder).parts)
    ]
    if others := [path.name for path in files if not is_table_name(path.name)]:
        notes.append(say("source_skipped", name=shortened(others, 10)))
    return [path for path in files if is_table_name(path.name)]


def _notes(table: Table, repeats: list[int]) -> list[Message]:
    notes = [] if _has_true_codes(table) else [say("declared_as_truth")]
    if any(column.header != table.field_of(column) for column in table.columns.values()):
        notes += reading(table)
    notes += content_notes(table) + table.skip_notes()
    return notes + [say("same_text", count=len(repeats), rows=spans(repeats))] * bool(repeats)
