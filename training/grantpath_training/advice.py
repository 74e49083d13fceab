"""Says when the data is of the kind that a pretrained encoder helps most with."""

import numpy as np

from grantpath_training.corpus import Corpus
from grantpath_training.recipe import TrainingSettings

_FEW_ROWS_A_CODE = 50
_SHORT_TEXT = 120  # characters
_MANY_UNSEEN = 0.1


def advice(corpus: Corpus, settings: TrainingSettings) -> list[str]:
    if not settings.gains_from_an_encoder:
        return []
    counts = corpus.slot_counts[: corpus.slots.nodes][corpus.slots.taxonomy.is_leaf]
    reasons = {
        "most codes have few examples": np.median(counts) < _FEW_ROWS_A_CODE,
        "the texts are short": np.median(corpus.lengths) < _SHORT_TEXT,
        f"{np.sum(counts == 0):,} codes have no examples": np.mean(counts == 0) > _MANY_UNSEEN,
    }
    found = [reason for reason, holds in reasons.items() if holds]
    return [f"--recipe hybrid may well be more accurate here, as {' and '.join(found)}"] if found else []
