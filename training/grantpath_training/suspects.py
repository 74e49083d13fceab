"""Ranks the training rows by how wrong their codes look to a model that did not see them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.features.tokens import Texts
from grantpath.network.calibration import Calibrated
from grantpath.scoring import like_lengths
from grantpath.verdicts import Judge, Prediction
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import Arrays, TrainableEncoder, as_tensors

# A row is as likely to have a mistake however many codes it has. The first, which routes it, counts most.
_FIRST_CODE_SHARE = 2 / 3
_RUN_BYTES = 150_000  # more than in serving, since each of PyTorch's operations costs more to start

InputsOf = Callable[[TrainableEncoder, Sequence[Texts], NDArray[np.int64]], Arrays]


class Suspect(NamedTuple):
    number: int  # among the proposals that were read
    chance_wrong: float  # that one of its codes is
    doubted: int  # the likeliest of them to be
    likeliest: int  # the node that the model would put in its place


def find_suspects(
    model: Calibrated, encoders: Sequence[TrainableEncoder], train: Corpus, dev: Corpus, cores: int
) -> list[Suspect]:
    """Dev was never trained on. Training rows count if every encoder can score them out of fold."""
    taxonomy = train.slots.taxonomy
    judge = Judge(taxonomy, train.experience(), disagree=0)

    def judged(corpus: Corpus, inputs_of: InputsOf) -> list[Suspect]:
        @torch.no_grad()
        def of_rows(rows: list[int]) -> list[Suspect]:
            texts = [corpus.texts[row] for row in rows]
            inputs = [part for own in encoders for part in as_tensors(inputs_of(own, texts, np.array(rows)))]
            found = []
            for row, slots in zip(rows, model(inputs)[0].numpy(), strict=True):
                endings = slots[corpus.slots.endings]
                prediction = Prediction(slots[: len(taxonomy)], endings, set())
                found.append(_suspect(corpus.numbers[row], corpus.ends[row], prediction, judge))
            return found

        with ThreadPoolExecutor(cores) as pool:
            parts = pool.map(of_rows, like_lengths(corpus.texts, _RUN_BYTES))
            return [suspect for part in parts for suspect in part]

    suspects = judged(dev, lambda encoder, texts, _: encoder.inputs(texts))
    if all(encoder.trains_out_of_fold for encoder in encoders):
        for encoder in encoders:
            encoder.reopen()
        suspects += judged(train, lambda encoder, texts, rows: encoder.training_inputs(texts, rows))
    return sorted(suspects, key=lambda suspect: (-suspect.chance_wrong, suspect.number))


def _suspect(number: int, ends: Sequence[int], prediction: Prediction, judge: Judge) -> Suspect:
    odds = np.array([judge.odds_wrong(end, [own for own in ends if own != end], prediction) for end in ends])
    if len(ends) > 1:
        odds[0] *= _FIRST_CODE_SHARE
        odds[1:] *= (1 - _FIRST_CODE_SHARE) / (len(ends) - 1)
    doubted = ends[int(odds.argmax())]
    rivals = prediction.endings.copy()
    rivals[[end for end in ends if end != doubted]] = 0
    return Suspect(number, float(odds.sum() / (1 + odds.sum())), doubted, int(rivals.argmax()))
