"""Opens a file of proposals: its sheet, and what each column is read as."""

from collections.abc import Mapping, Sequence

from grantpath.errors import InputError
from grantpath.files.calls.columns import CODE_FIELDS, assign
from grantpath.files.cells import word_count
from grantpath.files.formats.grids import TooLarge
from grantpath.files.tables import contents
from grantpath.files.tables.headers import PROPOSALS, Rank
from grantpath.files.tables.sources import (
    Options,
    Source,
    about,
    check_columns,
    on_sheet,
    read_tables,
    sheet_names,
    source_notes,
)
from grantpath.files.tables.table import Table
from grantpath.messages import say
from grantpath.proposals import FIELDS
from grantpath.taxonomy import Taxonomy

_NAME_WORDS = 4


def read_call(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    taxonomy: Taxonomy | None = None,
) -> Table:
    """Faults of the whole file raise InputError here, before any work.

    With the model's taxonomy, its codes are found under any header; else `check` looks for them.
    """
    options = Options(columns or {}, sheet, encoding)
    with about(source):
        return choose_call(read_sheets(source, options, taxonomy), options, taxonomy)


def read_sheets(source: Source, options: Options, taxonomy: Taxonomy | None) -> list[Table]:
    tables = read_tables(source, PROPOSALS, options)
    for table in tables:
        assign(table, taxonomy)
    return tables


def choose_call(tables: Sequence[Table], options: Options, taxonomy: Taxonomy | None) -> Table:
    """The one table to check; raises InputError if the user has to settle something first."""
    table, *rivals = holding_proposals(on_sheet(tables, options.sheet), taxonomy)
    if rivals:
        raise InputError(say("several_sheets", sheets=sheet_names([table, *rivals])), "sheet")
    if options.max_rows and table.size > options.max_rows:
        raise TooLarge(say("too_many_rows", limit=options.max_rows))
    check_columns(table.columns.values(), options.columns)
    require_clear(table)
    table.notes = [*table.skip_notes(), *source_notes([table], tables)]
    return table


def require_clear(table: Table) -> None:
    if not table.size and not table.layout.lacks(table.fields):
        raise InputError(say("no_rows"))
    if table.questions:
        first, *rest = dict.fromkeys(question.message for question in table.questions)
        raise InputError(first.reworded("\nAlso, ".join([first, *rest])), "column")


def holding_proposals(tables: Sequence[Table], taxonomy: Taxonomy | None) -> list[Table]:
    """The sheets that hold proposals; if none plainly does, the one that is likeliest to."""
    others = [table for table in tables if table.size and not is_code_list(table, taxonomy)]
    usable = [table for table in others if not table.layout.lacks(table.fields)]
    if not usable:
        return [max(others or tables, key=lambda table: (_has_text(table), table.size, len(table.fields)))]
    # A sheet of instructions may name one field; a second table names several, or has titles.
    enough = min(2, max(len(table.fields) for table in usable))
    return [
        table
        for table in usable
        if len(table.fields) >= enough or (table.grid.kind != "json" and _has_text(table))
    ]


def _has_text(table: Table) -> bool:
    read = [column for field in FIELDS for column in table.fields.get(field, ())]
    return any(map(contents.holds_titles, read or table.columns.values()))


def is_code_list(table: Table, taxonomy: Taxonomy | None) -> bool:
    """Its titles are the taxonomy's names; or it has only a short 名称 for text, beside codes that differ."""
    if table.fields.keys() & set(FIELDS) - {"keywords"} != {"title"}:
        return False
    title = table.fields["title"][0]
    names = contents.texts_of(title)
    if taxonomy and contents.mostly(set(taxonomy.names).__contains__, names):
        return True
    codes = [contents.texts_of(c) for c in table.columns.values() if c.match and c.match.field in CODE_FIELDS]
    is_short = contents.mostly(lambda name: word_count(name) <= _NAME_WORDS, names)
    return (
        title.rank == Rank.LAST_RESORT and is_short and any(len(set(found)) == len(names) for found in codes)
    )
