"""The rows of one file that are near-copies of each other."""

from array import array
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import orjson

from grantpath import near_copies
from grantpath.answers import Duplicate
from grantpath.cleaning import clean_fields
from grantpath.errors import InputError
from grantpath.features.tokens import Texts
from grantpath.files.calls import rows
from grantpath.files.tables.table import Table
from grantpath.problems import usable_id
from grantpath.proposals import KEYWORD_JOINER, MAX_FIELD_CHARACTERS

MOST_NAMED = 10
# Different titles often share over half of their words, and different abstracts next to never do.
_ABSTRACT_SIMILARITY = 0.55
_SHORTEST_ABSTRACT = 40  # characters


class Duplicates:
    """Reads the table once. What it holds of a row is its signature and id, and never its text."""

    def __init__(self, table: Table) -> None:
        self._names, self._name_ends = bytearray(), array("q", [0])
        self._similarities = array("f")
        signed = near_copies.signatures(self._texts(table))
        self._firsts = near_copies.groups(signed, self._similarities)
        self._groups: dict[int, list[int]] = {}
        for place in np.flatnonzero(self._firsts != np.arange(len(signed))).tolist():
            first = self._firsts.item(place)
            if len(group := self._groups.setdefault(first, [first])) <= MOST_NAMED:
                group.append(place)

    def of(self, place: int) -> list[Duplicate]:
        """The first near-copies of the table's row at this place, which counts from 0."""
        if not (group := self._groups.get(self._firsts.item(place))):
            return []
        spans = [self._name_ends[other : other + 2] for other in group if other != place]
        return [orjson.loads(self._names[start:end]) for start, end in spans[:MOST_NAMED]]

    def _texts(self, table: Table) -> Iterator[Texts]:
        for row in table:
            texts, row_id = [""] * 3, None
            with suppress(InputError):  # such a row gets its error later
                fields = rows.text_fields(table, row)
                keywords, row_id = KEYWORD_JOINER.join(fields["keywords"]), usable_id(fields["id"])
                given = fields["title"], keywords, fields["abstract"]
                texts = clean_fields([text[:MAX_FIELD_CHARACTERS] for text in given])
            self._names += orjson.dumps({"row": row.number, "id": row_id})
            self._name_ends.append(len(self._names))
            has_abstract = len(texts[-1]) >= _SHORTEST_ABSTRACT
            self._similarities.append(_ABSTRACT_SIMILARITY if has_abstract else near_copies.SIMILARITY)
            yield texts
