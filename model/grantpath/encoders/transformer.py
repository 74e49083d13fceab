"""A pretrained Transformer's own subwords, through the tokenizers library."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, Self

import numpy as np
import orjson
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from grantpath.encoders.base import Encoder, Files, Inquiry, Reading
from grantpath.features.lexicon import Lexicon
from grantpath.features.tokens import Texts, Tokens

STATES = "transformer_states"  # an output of the graph
NO_FIELD = -1
_CHARACTERS_IN_A_TOKEN = 8  # on average, at most; the rest of a long field is not even tokenized


@dataclass(frozen=True)
class Subwords:
    """A proposal is one sequence: the opening token, the prefix, and then each field with a separator."""

    tokenizer_json: str
    max_tokens: int
    padding_id: int
    prefix: str = ""
    separator: str = ""  # between fields; by default the closing token
    evidence: Literal["deletion", "token_states"] = "deletion"


class TransformerEncoder(Encoder):
    name = "transformer"

    def __init__(
        self, lexicon: Lexicon, subwords: Subwords, directions: NDArray[np.float16] | None = None
    ) -> None:
        """directions [nodes, width] says which way a token's state points if it speaks for each node."""
        self.lexicon, self.subwords, self._directions = lexicon, subwords, directions
        self.most_tokens = subwords.max_tokens
        self._tokenizer = Tokenizer.from_str(subwords.tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        opening, *_, self._closing = self._tokenizer.encode("a").ids
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a proposal is only text
        self._opening = [opening, *self._encode(subwords.prefix.strip()).ids]
        self._separator = self._encode(subwords.separator).ids[-1] if subwords.separator else self._closing
        self._unknown = self._encode("\U00013000").ids[-1:]  # a hieroglyph

    @classmethod
    def load(cls, files: Files) -> Self:
        subwords, directions = Subwords(**orjson.loads(files["subwords.json"])), None
        if subwords.evidence == "token_states":
            directions = np.load(io.BytesIO(files["directions.npy"]), allow_pickle=False)
        return cls(Lexicon.load(files), subwords, directions)

    def files(self) -> dict[str, bytes]:
        files = self.lexicon.files() | {"subwords.json": orjson.dumps(asdict(self.subwords))}
        if self._directions is not None:
            np.save(saved := io.BytesIO(), self._directions)
            files["directions.npy"] = saved.getvalue()
        return files

    def read(self, proposals: Sequence[Texts]) -> Reading:
        """Training text says what is familiar, but the model knows every subword of its vocabulary."""
        tokens = self.tokenize(proposals)
        is_text = (tokens.weights > 0) & (tokens.fields != NO_FIELD)
        known = is_text & ~np.isin(tokens.ids, [self._separator, self._closing, *self._unknown])
        return Reading(tokens, self.lexicon.read(proposals).familiarity, known.sum(1, np.float64))

    def tokenize(self, proposals: Sequence[Texts]) -> Tokens:
        rows = list(map(self._sequence, self._pieces(proposals)))
        tokens = Tokens.blank(len(rows), max(len(ids) for ids, _ in rows))
        tokens.ids[:] = self.subwords.padding_id
        for row, (ids, fields) in enumerate(rows):
            tokens.ids[row, : len(ids)] = ids
            tokens.fields[row, : len(ids)] = fields
            tokens.weights[row, : len(ids)] = 1
        return tokens

    def weigh_terms(self, inquiry: Inquiry) -> NDArray[np.float64]:
        """By how much further than the others its tokens' states point toward each path."""
        if self._directions is None:
            return super().weigh_terms(inquiry)
        [[states]] = inquiry.outputs([STATES])
        used = inquiry.contrasts.any(0)
        by_token = inquiry.contrasts[:, used] @ self._directions[used].astype(np.float32) @ states.T
        by_token -= np.median(by_token, axis=1, keepdims=True)
        offsets = np.cumsum([0, *map(len, inquiry.texts)])
        by_character = np.zeros((len(by_token), offsets[-1]))
        position = len(self._opening)
        for field, piece in self._pieces([inquiry.texts])[0].items():
            last_characters = offsets[field] + np.array([end - 1 for _, end in piece.offsets], int).clip(
                min=0
            )
            np.add.at(by_character.T, last_characters, by_token.T[position : position + len(piece)])
            position += len(piece) + 1
        return inquiry.sum_over_terms(by_character)

    def _encode(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def _pieces(self, proposals: Sequence[Texts]) -> list[dict[int, Encoding]]:
        """Each proposal's fields that have text, cut so that they fit."""
        reach = _CHARACTERS_IN_A_TOKEN * self.subwords.max_tokens
        texts = [text[:reach] for own in proposals for text in own if text]
        # A batch is encoded on all cores, which is what feeds a GPU.
        many = len(proposals) > 1
        encoded = iter(
            self._tokenizer.encode_batch(texts, add_special_tokens=False)
            if many
            else map(self._encode, texts)
        )
        found = [{field: next(encoded) for field, text in enumerate(own) if text} for own in proposals]
        for pieces in found:
            # Short fields take what they need first, so that a long abstract cannot crowd them out.
            room = self.subwords.max_tokens - len(self._opening) - len(pieces)
            for done, piece in enumerate(sorted(pieces.values(), key=len)):
                piece.truncate(room // (len(pieces) - done))
                room -= len(piece)
        return found

    def _sequence(self, pieces: dict[int, Encoding]) -> tuple[list[int], list[int]]:
        ids, fields = list(self._opening), [NO_FIELD] * len(self._opening)
        for field, piece in pieces.items():
            ids += [*piece.ids, self._separator]
            fields += [field] * (len(piece) + 1)
        if pieces:
            ids[-1] = self._closing
        return ids, fields
