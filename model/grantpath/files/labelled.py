"""Reads proposals with their true codes, for training and evaluation."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from grantpath.errors import InputError, listed
from grantpath.files import rows
from grantpath.files.cells import items, label
from grantpath.files.formats import Row
from grantpath.files.headers import CODE_MAP, LABELLED
from grantpath.files.tables import Source, Table, about, read_table
from grantpath.proposals import Proposal, as_proposal, split_codes
from grantpath.taxonomy import Node, Taxonomy


@dataclass
class Labelled:
    proposals: list[Proposal]
    ends: list[list[int]]  # for each proposal, the nodes at which its true paths end
    notes: list[str]  # for the user


def read_labelled(
    path: Source,
    taxonomy: Taxonomy,
    *,
    columns: Mapping[str, str] | None = None,
    code_map: Mapping[str, list[str]] | None = None,
) -> Labelled:
    """Checks the whole file, and raises one InputError that lists every fault with its rows."""
    labels = _Labels(taxonomy, code_map or {})
    with about(path):
        table = read_table(path, LABELLED, columns)
        labelled = Labelled([], [], table.notes)
        faults: defaultdict[str, list[int]] = defaultdict(list)
        rows_of_text: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        first_with_id: dict[str, tuple[int, object]] = {}
        for row in table:
            try:
                proposal = as_proposal(rows.text_fields(table, row))
                ends, unknown = labels.of(table, row)
            except InputError as error:
                faults[str(error)].append(row.number)
                continue
            for fault in (
                [f"unknown code {code[:40]}" for code in unknown] if ends or unknown else ["no code"]
            ):
                faults[fault].append(row.number)
            content = (proposal.texts, ends)
            first, same = first_with_id.setdefault(str(proposal.id), (row.number, content))
            if proposal.id is not None and same != content:
                faults[f"duplicate id {proposal.id}, first used in row {first}"].append(row.number)
            rows_of_text[proposal.texts].append(row.number)
            labelled.proposals.append(proposal)
            labelled.ends.append(ends)
        if faults:
            lines = [f"{_rows(numbers)}: {fault}" for fault, numbers in faults.items()]
            raise InputError("these rows cannot be used:" + listed(lines))
        if not labelled.proposals:
            raise InputError("it has a header but no proposals")
    labelled.notes += _notes(table, rows_of_text.values())
    return labelled


def read_code_map(path: Source) -> dict[str, list[str]]:
    """Old codes with their new ones. An old code that was split has several rows, or several in a cell."""
    with about(path):
        table = read_table(path, CODE_MAP)
        code_map: dict[str, list[str]] = {}
        faults = []
        for row in table:
            old = label(table.cell(row, "old"), "old")
            new = [
                code for cell in items(table.cells(row, "new")) for code in split_codes(label(cell, "new"))
            ]
            if row.fault or not old or not new:
                faults.append(f"row {row.number}: {row.fault or 'it needs an old code and a new one'}")
            code_map[old] = list(dict.fromkeys(code_map.get(old, []) + new))
        if faults:
            raise InputError("these rows cannot be used:" + listed(faults))
        if not code_map:
            raise InputError("it has a header but no codes")
        return code_map


class _Labels:
    """Finds a row's nodes. A code in the map is an old one, even if the new tree uses it again."""

    def __init__(self, taxonomy: Taxonomy, code_map: Mapping[str, list[str]]) -> None:
        self.taxonomy = taxonomy
        self.new = {old: taxonomy.split("; ".join(new)) for old, new in code_map.items()}
        if lost := [f"{old} → {c}" for old, new in self.new.items() for c in new if taxonomy.find(c) is None]:
            raise InputError("the code map leads to codes that are not in the taxonomy:" + listed(lost))
        # Old codes are typed as loosely as new ones, so both are looked up in one tree.
        self.known = Taxonomy(
            [*taxonomy.nodes, *(Node(old, "") for old in self.new if old not in taxonomy.index)]
        )

    def of(self, table: Table, row: Row) -> tuple[list[int], list[str]]:
        """The ends of the row's paths, and its unknown codes."""
        if "codes" in table.fields:
            typed = rows.codes(table, row, "codes", self.known)
        else:
            typed = rows.declared_codes(table, row, self.known)
        ends, unknown = [], []
        for code in typed:
            if (number := self.known.find(code)) is None:
                unknown.append(code)
            else:
                found = self.known.codes[number]
                ends += [
                    end for end in map(self.taxonomy.find, self.new.get(found, [found])) if end is not None
                ]
        return self.taxonomy.deepest(ends), unknown


def _notes(table: Table, rows_of_text: Iterable[list[int]]) -> list[str]:
    notes = []
    if set(table.header) - table.fields.keys():
        notes.append(table.reading)
    if "codes" not in table.fields:
        notes.append("There is no column of true codes, so the declared codes are used as the truth.")
    if skipped := table.last_number - table.header_number - table.size:
        notes.append(f"Blank rows and repeated headers skipped: {skipped}.")
    if repeats := [_rows(numbers) for numbers in rows_of_text if len(numbers) > 1]:
        notes.append("These rows are duplicates, with the same text; all are kept:" + listed(repeats, 5))
    return notes


def _rows(numbers: list[int], most: int = 5) -> str:
    shown = ", ".join(map(str, numbers[:most])) + (", …" if len(numbers) > most else "")
    return f"row {shown}" if len(numbers) == 1 else f"rows {shown} ({len(numbers)} rows)"
