"""Chooses the vocabulary, and the vectors that its words start from."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.encoders.words import WordEncoder, Words, spelt_out
from grantpath.errors import InputError
from grantpath.features.tokens import Texts, Tokens
from grantpath.filler import FILLER
from grantpath.proposals import FIELDS
from grantpath.segmenting import Segmenter, normal_form
from grantpath_training.corpus import Corpus, label_texts
from grantpath_training.encoders.base import Arrays, TrainableEncoder
from grantpath_training.encoders.words.module import WordModule
from grantpath_training.encoders.words.settings import TipinSettings
from grantpath_training.lexicons import learn_lexicon
from grantpath_training.run import Run

_FEWEST_USES = 5  # of a Chinese word, for it to have a vector of its own
MAX_WORDS = 60_000
WORD2VEC_WORDS = 10_000_000  # small corpora get more passes, up to about this many words in all


@dataclass
class TrainableWords(TrainableEncoder):
    served: WordEncoder
    texts: Sequence[Texts]  # of the training rows
    has_fixed_length = True

    @cached_property
    def _tokens(self) -> Tokens:
        """Segmenting them anew in each epoch would take as long as the network."""
        return self.served.tokenize(self.texts)

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        ids, fields, weights = (part[rows] for part in self._tokens)
        is_kept = np.array([list(map(bool, own)) for own in texts]).repeat(self.served.words.lengths, axis=1)
        return ids * is_kept, fields, weights * is_kept


def prepare(corpus: Corpus, run: Run[TipinSettings]) -> TrainableWords:
    settings = run.settings
    dictionary = _read_dictionary(settings.dictionary) if settings.dictionary else []
    segmenter = Segmenter(dictionary)
    texts = corpus.texts + label_texts(corpus.slots.taxonomy)
    fields = [
        [[word for word in segmenter.words(own[field]) if word not in FILLER] for own in texts]
        for field in range(len(FIELDS))
    ]
    seen = Counter(word for field in fields for words in field for word in words)
    given: Any = _read_vectors(settings.word_vectors) if settings.word_vectors else {}
    whole = {word for word, count in seen.items() if count >= _FEWEST_USES or word in given}
    fields = [[spelt_out(words, whole) for words in field] for field in fields]
    # The paper pads every field to 100 words; positions that nearly no proposal reaches only cost time.
    sizes = [[len(words) for words in field[: len(corpus)] if words] or [0] for field in fields]
    lengths = [min(settings.words_per_field, int(np.ceil(np.quantile(own, 0.99)))) for own in sizes]
    sentences = [[word for words in proposal for word in words] for proposal in zip(*fields, strict=True)]
    counts = Counter(word for sentence in sentences for word in sentence)
    known = given if settings.word_vectors else _word2vec(sentences, settings)
    vocabulary = [word for word, count in counts.most_common(MAX_WORDS) if count > 1 or word in known]
    if settings.word_vectors:  # words that only the file knows still mean something to the model
        vocabulary = list(dict.fromkeys([*vocabulary, *known.index_to_key[:MAX_WORDS]]))

    vectors = _initial_vectors(vocabulary, known, sentences)
    module = WordModule(vectors, lengths, settings.width, settings.layers, settings.heads, settings.dropout)
    served = WordEncoder(
        learn_lexicon(corpus, settings.seed),
        Words(vocabulary, lengths, dictionary, sorted(FILLER), spells_unknown=True),
    )
    return TrainableWords(served, module, corpus.texts)


def _initial_vectors(vocabulary: list[str], known: Any, sentences: list[list[str]]) -> torch.Tensor:
    """Each word's vector, scaled by its inverse document frequency."""
    centre, spread = known.vectors.mean(0), known.vectors.std(0).mean()
    vectors = torch.randn(len(vocabulary) + 1, known.vector_size) * 0.1
    documents = Counter(word for sentence in sentences for word in set(sentence))
    idf = np.log1p(len(sentences) / (np.array([documents[word] for word in vocabulary]) + 5))
    for number, (word, weight) in enumerate(zip(vocabulary, idf / idf.mean(), strict=True), 1):
        if word in known:
            vectors[number] = torch.from_numpy((known[word] - centre) / spread * weight)
    return vectors


def _read_dictionary(path: Path) -> list[str]:
    """jieba's format: a word on each line, which a frequency and a tag may follow."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise InputError(f"the dictionary {path} is not a readable UTF-8 file: {error}") from None
    return [normal_form(line.split()[0]) for line in lines if line.strip()]


def _read_vectors(path: Path) -> Any:
    from gensim.models import KeyedVectors

    try:
        return KeyedVectors.load_word2vec_format(path, binary=".bin" in path.suffixes)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read in word2vec's format: {error}") from None


def _word2vec(sentences: list[list[str]], settings: TipinSettings) -> Any:
    from gensim.models import Word2Vec

    learnt = Word2Vec(
        sentences,
        vector_size=settings.width,
        window=20,
        min_count=2,
        sample=1e-4,
        alpha=0.05,
        epochs=int(np.clip(WORD2VEC_WORDS // sum(map(len, sentences)), 3, 30)),
        # One worker and a fixed hash, so that the same seed gives the same vectors.
        seed=settings.seed,
        workers=1,
        hashfxn=lambda word: zlib.crc32(word.encode()),
    ).wv
    # Whitened: on a small corpus all vectors point one way, and the encoder could not tell words apart.
    directions, _, axes = np.linalg.svd(learnt.vectors - learnt.vectors.mean(0), full_matrices=False)
    learnt.vectors = directions @ axes
    return learnt
