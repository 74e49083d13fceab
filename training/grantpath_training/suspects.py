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

InputsOf = Callable[[TrainableEncoder, Sequence[Texts], NDArray[np.int64]], Arrays]


class Suspect(NamedTuple):
    number: int  # among the proposals that were read
    chance_wrong: float  # as review_priority
    likeliest: int  # the node at which the model's first path ends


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
                first = int(endings.argmax())
                prediction = Prediction(slots[: len(taxonomy)], endings, taxonomy.label_set([first]))
                _, chance_wrong = judge([taxonomy.codes[end] for end in corpus.ends[row]], prediction)
                found.append(Suspect(corpus.numbers[row], chance_wrong, first))
            return found

        with ThreadPoolExecutor(cores) as pool:
            return [
                suspect for part in pool.map(of_rows, like_lengths(corpus.texts, 16_000)) for suspect in part
            ]

    suspects = judged(dev, lambda encoder, texts, _: encoder.inputs(texts))
    if all(encoder.trains_out_of_fold for encoder in encoders):
        for encoder in encoders:
            encoder.reopen()
        suspects += judged(train, lambda encoder, texts, rows: encoder.training_inputs(texts, rows))
    return sorted(suspects, key=lambda suspect: (-suspect.chance_wrong, suspect.number))
