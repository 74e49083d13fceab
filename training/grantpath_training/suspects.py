"""Ranks the training rows by how wrong their codes look to a model that did not see them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch

from grantpath.decoding import Probabilities
from grantpath.network.calibration import Calibrated
from grantpath.scoring import like_lengths
from grantpath.verdicts import Judge, Prediction
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import TrainableEncoder, as_tensors

# A row is as likely to have a mistake however many codes it has. The first, which routes it, counts most.
_FIRST_CODE_SHARE = 2 / 3
_RUN_BYTES = 150_000  # more than in serving, since each of PyTorch's operations costs more to start


class Suspect(NamedTuple):
    number: int  # among the proposals that were read
    chance_wrong: float  # that one of its codes is
    doubted: int  # the likeliest of them to be
    likeliest: int  # the node that the model would put in its place


class SuspectFinder:
    def __init__(self, train: Corpus) -> None:
        self._train = train
        self._judge = Judge(train.slots.taxonomy, train.experience(), disagree=0)

    def among(self, corpus: Corpus, probabilities: Probabilities) -> list[Suspect]:
        """The probabilities [rows, slots] must be those of a model that did not see these rows."""
        found = []
        for number, ends, slots in zip(corpus.numbers, corpus.ends, probabilities, strict=True):
            prediction = Prediction(slots[: corpus.slots.nodes], slots[corpus.slots.endings], set())
            found.append(_suspect(number, ends, prediction, self._judge))
        return found

    def out_of_fold(
        self, model: Calibrated, encoders: Sequence[TrainableEncoder], cores: int
    ) -> list[Suspect]:
        """The training rows, if every encoder can score them as if unseen."""
        if not all(encoder.trains_out_of_fold for encoder in encoders):
            return []
        for encoder in encoders:
            encoder.reopen()

        @torch.no_grad()
        def of_rows(rows: list[int]) -> list[Suspect]:
            batch = self._train.take(rows)
            arrays = [own.training_inputs(batch.texts, np.array(rows)) for own in encoders]
            return self.among(batch, model([part for own in arrays for part in as_tensors(own)])[0].numpy())

        with ThreadPoolExecutor(cores) as pool:
            parts = pool.map(of_rows, like_lengths(self._train.texts, _RUN_BYTES))
            return [suspect for part in parts for suspect in part]


def _suspect(number: int, ends: Sequence[int], prediction: Prediction, judge: Judge) -> Suspect:
    odds = np.array([judge.odds_wrong(end, [own for own in ends if own != end], prediction) for end in ends])
    if len(ends) > 1:
        odds[0] *= _FIRST_CODE_SHARE
        odds[1:] *= (1 - _FIRST_CODE_SHARE) / (len(ends) - 1)
    doubted = ends[int(odds.argmax())]
    rivals = prediction.endings.copy()
    rivals[[end for end in ends if end != doubted]] = 0
    return Suspect(number, float(odds.sum() / (1 + odds.sum())), doubted, int(rivals.argmax()))
