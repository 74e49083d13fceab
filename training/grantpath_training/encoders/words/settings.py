"""The word encoder's settings, and the recipe `tipin`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from grantpath_training.recipe import AtLeastTwo, Count, Interpolation, Positive, Share, TrainingSettings


class TipinSettings(TrainingSettings):
    recipe = "tipin"
    encoders = ("words",)

    width: AtLeastTwo = 128
    heads: Count = 2
    epochs: Count = 8
    batch_size: AtLeastTwo = 64
    learning_rate: Positive = 1e-3
    encoder_learning_rate: Positive = 4e-4
    interdisciplinary_weight: Annotated[float, Field(ge=1)] = 1.0
    interpolation: Interpolation = "word"
    mixed_share: Share = 1.0
    mixtures_teach: Literal["labels", "flag"] = "labels"
    alpha: Positive = 0.4

    layers: Count = 1
    words_per_field: Count = 200
    dictionary: Path | None = None
    word_vectors: Path | None = None
