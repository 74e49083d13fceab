"""The word encoder's settings, and the recipe `tipin`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from grantpath_training.recipe import AtLeastTwo, Count, Interpolation, Positive, Share, TrainingSettings


class TipinSettings(TrainingSettings):
    recipe = "tipin"
    encoders = ("words",)

    width: AtLeastTwo = 128
    heads: Count = 4
    epochs: Count = 10
    batch_size: AtLeastTwo = 64
    learning_rate: Positive = 2e-3
    interdisciplinary_weight: Annotated[float, Field(ge=1)] = 1.0
    history: Literal["true", "predicted"] = "true"
    interpolation: Interpolation = "word"
    mixed_share: Share = 1.0
    mixtures_teach: Literal["labels", "flag"] = "labels"
    alpha: Positive = 0.4

    layers: Count = 2
    words_per_field: Count = 100
    dictionary: Path | None = None
    word_vectors: Path | None = None
