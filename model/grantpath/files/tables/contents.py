"""What a column's cells plainly are, whatever its header says."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

from grantpath.files.cells import HAN, items, label, text, word_count
from grantpath.files.tables.header_rows import TITLE_WORDS
from grantpath.files.tables.table import Column
from grantpath.taxonomy import Taxonomy

# How unlike chance a column's codes are: 0812 or C01; 812, which may be a sum; 08 or A; 8.
CodeEvidence = Literal["distinctive", "number", "short", "digit"]
_Item = TypeVar("_Item")

_LONG_TITLE_WORDS, _SENTENCE_WORDS, _PARAGRAPH_WORDS = 5, 9, 25
_SENTENCE_END = re.compile(r"[。，]|[a-z)]{2}[.!?](\s|$)")
_LONGEST_CODE_CELL = 400


def mostly(test: Callable[[_Item], object], found: Iterable[_Item]) -> bool:
    passed = [bool(test(item)) for item in found]
    return bool(passed) and 2 * sum(passed) >= len(passed)


def texts_of(column: Column) -> list[str]:
    return [text(cell)[:1000] for cell in column.sample.values() if not isinstance(cell, list | dict | bytes)]


def is_chinese(texts: Iterable[str]) -> bool:
    return mostly(lambda typed: len(HAN.findall(typed)) > word_count(typed) / 2, texts)


def holds_titles(column: Column) -> bool:
    """Or longer text."""
    return mostly(lambda typed: word_count(typed) >= TITLE_WORDS, texts_of(column))


def holds_distinct_titles(column: Column) -> bool:
    texts = texts_of(column)
    is_phrase = mostly(
        lambda typed: word_count(typed) >= _LONG_TITLE_WORDS and not re.search("[;；|]", typed), texts
    )
    return is_phrase and not holds_prose(column) and len(set(texts)) > 0.9 * len(texts)


def holds_prose(column: Column) -> bool:
    """Sentences, and not the same one in every row."""
    texts = texts_of(column)
    return mostly(_is_prose, texts) and (len(texts) < 5 or len(set(texts)) > 1)


def codes_by_row(column: Column, taxonomy: Taxonomy) -> dict[int, list[int]]:
    """The nodes of the sampled cells that hold codes and nothing else."""
    found = {}
    for number, cell in column.sample.items():
        typed = "; ".join(map(label, items([cell])))
        if len(typed) <= _LONGEST_CODE_CELL and not _is_prose(typed):
            codes = taxonomy.split(typed)
            if codes and all(code in taxonomy.index for code in codes):
                found[number] = [taxonomy.index[code] for code in codes]
    return found


def code_evidence(column: Column, taxonomy: Taxonomy) -> CodeEvidence | None:
    """None unless half of its cells are the taxonomy's codes; or a quarter, if they cannot be chance."""
    nodes = codes_by_row(column, taxonomy)
    typed = {number: label(cell) for number, cell in column.sample.items()}
    kinds = [_evidence(typed[number], found, taxonomy) for number, found in nodes.items()]
    kinds = [kind for kind in kinds if kind]
    kind = max(kinds, key=kinds.count, default=None)
    is_enough = (4 if kind == "distinctive" else 2) * len(kinds) >= len(typed)
    return kind if is_enough and not _counts_rows(list(typed.values())) else None


def _evidence(typed: str, nodes: list[int], taxonomy: Taxonomy) -> CodeEvidence | None:
    if re.fullmatch(r"[1-9]\d*", typed):
        return "number" if len(typed) > 2 else "digit"
    codes = [taxonomy.codes[node] for node in nodes]
    is_named = any(taxonomy.names[node] in typed and len(taxonomy.names[node]) > 1 for node in nodes)
    if is_named or any(len(code) > 2 and not code.isalpha() for code in codes):
        # In a remark such as 建议转0812, it need not be the applicant's.
        return "distinctive" if is_named or not HAN.match(typed) else "short"
    # The A of "A study of rice" is no code.
    return "short" if len(re.sub(r"\W", "", typed)) <= sum(map(len, codes)) else None


def _counts_rows(typed: list[str]) -> bool:
    numbers = [int(cell) for cell in typed if cell.isdecimal() and len(cell) < 3]
    return len(numbers) == len(typed) > 1 and numbers == list(range(1, len(typed) + 1))


def _is_prose(typed: str) -> bool:
    words = word_count(typed)
    return words >= _PARAGRAPH_WORDS or (words >= _SENTENCE_WORDS and bool(_SENTENCE_END.search(typed)))
