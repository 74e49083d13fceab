"""The Transformer encoder's settings, and the recipe `pretrained`."""

from typing import Annotated, Literal

from pydantic import Field

from grantpath_training.recipe import (
    AtLeastTwo,
    Count,
    Fraction,
    Interpolation,
    Positive,
    Steps,
    TrainingSettings,
)


class PretrainedSettings(TrainingSettings):
    recipe = "pretrained"
    encoders = ("transformer",)

    epochs: Count = 2
    min_steps: Steps = 100
    batch_size: AtLeastTwo = 16
    learning_rate: Positive = 2e-4
    loss: Literal["sigmoid", "softmax"] = "softmax"
    interpolation: Interpolation = "none"
    label_smoothing: Fraction = 0.05
    tail_prior: bool = True
    balanced_softmax: bool = True
    fgm: bool = True

    encoder: str = "google-bert/bert-base-chinese"
    max_tokens: Annotated[int, Field(ge=16)] = 384
    int8: bool = True
