"""Decides which columns of a file of proposals are read as which field: by header, and then by content.

A column of the model's codes, or of prose where there is no abstract, is read or asked about.
"""

import re
from collections import Counter

from grantpath.files.cells import text
from grantpath.files.tables import contents
from grantpath.files.tables.headers import LEVEL_CODES, PROPOSALS, Rank, fold, ordinal
from grantpath.files.tables.table import Column, Question, Table
from grantpath.messages import Message, say, shortened
from grantpath.proposals import FIELDS
from grantpath.taxonomy import Taxonomy

CODE_FIELDS = ("codes", "declared_codes", *LEVEL_CODES)
_LISTS = ("keywords", "declared_codes", "codes", "within")  # every column of these is read
_ABSTRACT_HINT = re.compile(
    "摘要|简[介述]|概[述要况]|内容|目标|abstract|summary|synopsis|descri|objective|aims"
)
_CODE_HINT = re.compile(
    "[代编]码|学科|分类|领域|方向|code|discipline|subject|field|panel|classif|categor|topic"
)
# Such a column may well be about someone else, or another time.
_OTHERS = re.compile(
    "意见|评[审议语]|专家|备注|人|单位|成果|[原旧]|推荐|review|comment|remark|note|expert|applicant"
    "|institution|outcome|old|previous|former|predict|suggest"
)


def assign(table: Table, taxonomy: Taxonomy | None) -> None:
    """Sets the table's fields and questions. Without a taxonomy, codes are known by their header alone."""
    table.fields, table.spare_abstracts, table.questions = {}, [], []
    chinese = contents.is_chinese(filter(None, taxonomy.names[:50])) if taxonomy else None
    for field, columns in table.matched().items():
        table.fields[field] = _best(table, field, columns, chinese)
        if field.endswith("codes") and all(column.rank != Rank.CHOSEN for column in columns):
            table.fields[field].sort(key=lambda column: ordinal(column.header))
    if table.layout is PROPOSALS:
        table.fields.pop("codes", None)
    if table.layout.lacks(table.fields):
        _ask_for_text(table)
    elif not any(map(contents.holds_titles, table.fields.get("abstract", ()))):
        _look_for_abstract(table)
    elif "title" not in table.fields:
        _look_for_title(table)
    if taxonomy:
        _look_for_codes(table, taxonomy)


def reading(table: Table) -> list[Message]:
    """Which columns were read, and which were not, for a person to check."""
    uses = [(column, table.field_of(column)) for column in table.own_columns()]
    read = [field if column.name == field else f"{column.name} as {field}" for column, field in uses if field]
    read += [f"{column.name} where the abstract is empty" for column in table.spare_abstracts]
    unread = [column.name for column, field in uses if not field and column not in table.spare_abstracts]
    notes = [say("columns_read", columns=read)]
    if unread:
        notes.append(say("columns_unread", columns=shortened(unread)))
    return notes


def content_notes(table: Table) -> list[Message]:
    notes = []
    for column in table.columns.values():
        field, named = table.field_of(column), column.match and column.match.field
        if field and field != named:
            notes.append(say("read_by_content", column=column.name, field=field))
        elif not field and named == "codes" and column.sample and table.layout is PROPOSALS:
            notes.append(say("true_codes_ignored", column=column.name))
    return notes


def _best(table: Table, field: str, columns: list[Column], chinese: bool | None) -> list[Column]:
    def is_foreign(column: Column) -> bool:
        is_text = field in FIELDS and chinese is not None
        return is_text and contents.is_chinese(contents.texts_of(column)) != chinese

    def merit(column: Column) -> tuple[int, ...]:
        own = max(column.rank, Rank.REMARKED) if field in _LISTS else column.rank
        return own == Rank.LAST_RESORT, not column.sample, is_foreign(column), own

    if field in _LISTS and field != "keywords":
        return columns
    chosen = [column for column in columns if column.rank == Rank.CHOSEN]
    lowest = min(map(merit, columns))
    best = [column for column in columns if merit(column) == lowest or column in chosen]
    if chosen and field not in _LISTS:
        best = chosen
    elif field != "abstract" and field not in _LISTS:
        best = _without_rivals(table, field, best)
    if field == "abstract":
        spare = [column for column in columns if column.sample and is_foreign(column) == is_foreign(best[0])]
        table.spare_abstracts = [column for column in sorted(spare, key=merit) if column not in best]
    return best


def _without_rivals(table: Table, field: str, columns: list[Column]) -> list[Column]:
    """Columns that never differ in a row, as in two tables below each other, are read as one."""
    first = max(columns, key=lambda column: len(column.sample))
    rivals = [
        column
        for column in columns
        if any(text(cell) != text(first.sample.get(number, cell)) for number, cell in column.sample.items())
    ]
    if rivals and field in ("title", *LEVEL_CODES, "within", "decided_codes"):
        asked = sorted([first, *rivals], key=lambda column: column.place)
        names = [f"{column.name} ({column.key})" for column in asked]
        message = say("rival_columns", columns=names, field=field, place=str(first.place + 1))
        table.questions.append(Question(message, asked))
    return [column for column in columns if column not in rivals]


def _unclaimed(table: Table) -> list[Column]:
    """The filled columns that are not read, were not left unread on purpose, and are not our own answers."""
    return [
        column
        for column in table.columns.values()
        if column.sample
        and not table.field_of(column)
        and column not in table.spare_abstracts
        and column.rank != Rank.CHOSEN
        and not table.is_added(column)
    ]


def _ask_for_text(table: Table) -> None:
    """The headers are not shown, since a file without any starts with a proposal."""
    unclaimed = _unclaimed(table)
    prose = list(filter(contents.holds_prose, unclaimed))[:1]
    titles = [column for column in unclaimed if contents.holds_titles(column) and column not in prose][:1]
    message = say("no_text_column", place=str(next((column.place + 1 for column in prose + titles), 1)))
    table.questions += [Question(message, titles, "title"), Question(message, prose, "abstract")]


def _look_for_abstract(table: Table) -> None:
    prose = list(filter(contents.holds_prose, _unclaimed(table)))
    if hinted := [column for column in prose if _says(column, _ABSTRACT_HINT) and not _says(column, _OTHERS)]:
        table.fields.setdefault("abstract", []).extend(hinted)
        return
    for column in prose:
        message = say("maybe_abstract", column=column.name, key=_option_key(table, column))
        table.questions.append(Question(message, [column], None if _says(column, _OTHERS) else "abstract"))


def _look_for_title(table: Table) -> None:
    """Nothing tells a title from the name of a laboratory, so it is only ever asked about."""
    for column in _unclaimed(table):
        if contents.holds_distinct_titles(column) and not _says(column, _OTHERS):
            message = say("maybe_title", column=column.name, key=_option_key(table, column))
            table.questions.append(Question(message, [column], "title"))


def _look_for_codes(table: Table, taxonomy: Taxonomy) -> None:
    named = [column for field in CODE_FIELDS for column in table.fields.get(field, ()) if column.sample]
    if not named:
        _release_research_field(table, taxonomy)
    evidence = {
        column: kind
        for column in _unclaimed(table)
        if not _is_passed_over(column, bool(named))
        and (kind := contents.code_evidence(column, taxonomy))
        and (_says(column, _CODE_HINT) or not (kind == "digit" or (kind == "short" and named)))
    }
    for column in _without_repeats(list(evidence), named, taxonomy) if evidence else ():
        kind, is_hinted = evidence[column], _says(column, _CODE_HINT)
        is_varied = kind == "number" and len(set(contents.texts_of(column))) > 2
        if not named and not _says(column, _OTHERS) and (is_hinted or is_varied or kind == "distinctive"):
            table.fields.setdefault("declared_codes", []).append(column)
        else:
            field = "codes" if "codes" in table.fields else "declared_codes"
            message = say("maybe_codes", column=column.name, key=_option_key(table, column), field=field)
            table.questions.append(Question(message, [column], None if _says(column, _OTHERS) else field))


def _is_passed_over(column: Column, has_codes: bool) -> bool:
    """A spare id; or the true codes of a labelled file, which `infer` leaves alone."""
    field = column.match and column.match.field
    return field == "id" or (
        field == "codes" and (has_codes or fold(column.header) in ("codes", "truecodes"))
    )


def _release_research_field(table: Table, taxonomy: Taxonomy) -> None:
    """Some forms ask for the code under 研究领域. As text, it would sway the answer that it is checked by."""
    columns = table.fields.get("research_field", [])
    is_codes = [
        column.rank != Rank.CHOSEN and contents.code_evidence(column, taxonomy) == "distinctive"
        for column in columns
    ]
    if any(is_codes) and not table.layout.lacks(table.fields.keys() - {"research_field"}):
        del table.fields["research_field"]


def _without_repeats(columns: list[Column], named: list[Column], taxonomy: Taxonomy) -> list[Column]:
    """Leaves out a column whose codes repeat the others', or are their parents: a division beside a code."""
    codes = {column: contents.codes_by_row(column, taxonomy) for column in [*named, *columns]}
    labels = {
        column: Counter((number, node) for number, nodes in own.items() for node in taxonomy.label_set(nodes))
        for column, own in codes.items()
    }
    all_labels = Counter(label for own in labels.values() for label in own)
    all_rows = Counter(number for own in codes.values() for number in own)
    kept = []
    for column in reversed(columns):
        own = codes[column]
        shared = [number for number in own if all_rows[number] > 1]
        if 2 * len(shared) > len(own) and all(
            all_labels[row, node] > 1 for row in shared for node in own[row]
        ):
            all_labels.subtract(labels[column])
            all_rows.subtract(own.keys())
        else:
            kept.append(column)
    return kept[::-1]


def _says(column: Column, hint: re.Pattern[str]) -> bool:
    return bool(hint.search(fold(column.header)))


def _option_key(table: Table, column: Column) -> str:
    """Its header, if that names it alone and can be typed between quotation marks."""
    twins = [other for other in table.columns.values() if fold(other.header) == fold(column.header)]
    is_typable = fold(column.header) and column.header.isprintable() and "'" not in column.header
    return column.name if len(twins) == 1 and is_typable else column.key
