"""Which codes hold for a past proposal: those that staff decided, or else the true or the declared ones."""

from grantpath.errors import InputError
from grantpath.files.calls import rows
from grantpath.files.cells import is_nothing, text
from grantpath.files.formats.grids import Row
from grantpath.files.tables.table import Table, cells_of
from grantpath.messages import say
from grantpath.taxonomy import Taxonomy


def codes_that_hold(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    if is_decided(table, row):
        return rows.codes(table, row, "decided_codes", taxonomy)
    if table.has_filled("codes"):
        return rows.codes(table, row, "codes", taxonomy)
    return declared_codes(table, row, taxonomy)


def declared_codes(table: Table, row: Row, taxonomy: Taxonomy) -> list[str]:
    codes, broken_paths = rows.declared_codes(table, row, taxonomy)
    if broken_paths:
        raise InputError(say("levels_do_not_nest", codes=broken_paths))
    return codes


def is_decided(table: Table, row: Row) -> bool:
    return not all(is_nothing(text(cell)) for cell in table.cells(row, "decided_codes"))


def was_left_open(table: Table, row: Row) -> bool:
    """Whether a check showed staff that the row has an error or no known code, and they did not mend that."""

    def answer(name: str) -> str:
        columns = [table.columns[table.added_places[name]]] if name in table.added_places else []
        return "".join(map(text, cells_of(row, columns)))

    is_unusable = not answer("verdict") or "unknown_code" in answer("verdict")
    is_mended = is_decided(table, row) or table.cells(row, "codes")
    return bool(answer("error") or (answer("model") and is_unusable and not is_mended))
