"""A pretrained Transformer's own subwords, through the tokenizers library."""

from collections.abc import Sequence
from typing import Self

import orjson
from tokenizers import Tokenizer

from grantpath.encoders.base import Encoder, Files, Reading
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts, Tokens


class TransformerEncoder(Encoder):
    """One sequence for a proposal: [CLS] title [SEP] keywords [SEP] …"""

    name = "transformer"

    def __init__(self, lexicon: Lexicon, tokenizer_json: str, max_tokens: int, padding_id: int) -> None:
        self._lexicon = lexicon
        self._settings = {
            "tokenizer_json": tokenizer_json,
            "max_tokens": max_tokens,
            "padding_id": padding_id,
        }
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._opening, *_, self._closing = self._tokenizer.encode("a").ids
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a proposal is only text
        self._max_tokens = max_tokens
        self._padding_id = padding_id

    def read(self, proposals: Sequence[Texts]) -> Reading:
        bags = self._lexicon.read(proposals)
        return Reading(self.tokenize(proposals), bags.familiarity, bags.known_tokens)

    def tokenize(self, proposals: Sequence[Texts]) -> Tokens:
        rows = [self._sequence(texts) for texts in proposals]
        tokens = Tokens.blank(len(rows), max(len(ids) for ids, _ in rows))
        tokens.ids[:] = self._padding_id
        for row, (ids, fields) in enumerate(rows):
            tokens.ids[row, : len(ids)] = ids
            tokens.fields[row, : len(ids)] = fields
            tokens.weights[row, : len(ids)] = 1
        return tokens

    def _sequence(self, texts: Texts) -> tuple[list[int], list[int]]:
        pieces = {
            field: self._tokenizer.encode(text[: 20 * self._max_tokens], add_special_tokens=False).ids
            for field, text in enumerate(texts)
            if text
        }
        # Short fields take what they need first, so that a long abstract cannot crowd them out.
        room = self._max_tokens - 1 - len(pieces)
        for done, field in enumerate(sorted(pieces, key=lambda field: len(pieces[field]))):
            pieces[field] = pieces[field][: room // (len(pieces) - done)]
            room -= len(pieces[field])
        ids, fields = [self._opening], [-1]
        for field, piece in pieces.items():
            ids += [*piece, self._closing]
            fields += [field] * (len(piece) + 1)
        return ids, fields

    def files(self) -> dict[str, bytes]:
        return self._lexicon.files() | {"subwords.json": orjson.dumps(self._settings)}

    @classmethod
    def load(cls, files: Files) -> Self:
        return cls(Lexicon.load(files), **orjson.loads(files["subwords.json"]))
