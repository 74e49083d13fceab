"""The Transformer encoder's settings, and the recipes `pretrained` and `hybrid`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from grantpath_training.encoders.ngrams.settings import FastSettings
from grantpath_training.encoders.transformer.loading import Pooling
from grantpath_training.recipe import (
    AtLeastTwo,
    Count,
    Fraction,
    Positive,
    Share,
    Steps,
    TrainingSettings,
)

_TUNING = {"learning_rate": 1e-3, "encoder_learning_rate": 4e-5, "batch_size": 32}


class PretrainedSettings(TrainingSettings):
    recipe = "pretrained"
    encoders = ("transformer",)
    gains_from_an_encoder = False

    epochs: Count = 2
    min_steps: Steps = 100
    batch_size: AtLeastTwo = 16
    learning_rate: Positive = 2e-4
    loss: Literal["sigmoid", "softmax"] = "softmax"
    label_smoothing: Fraction = 0.05
    tail_prior: bool = True
    balanced_softmax: bool = True
    fgm: bool = True

    encoder: str = "google-bert/bert-base-chinese"
    max_tokens: Annotated[int, Field(ge=16)] = 384
    int8: bool = True


class HybridSettings(FastSettings):
    recipe = "hybrid"
    encoders = ("transformer", "ngrams")
    gains_from_an_encoder = False
    starts_from_names = True

    min_steps: Steps = 100
    field_dropout: Share = 0.0  # each row is encoded once, with all its fields

    encoder: str | None = None
    pooling: Pooling | None = None
    prefix: str | None = None
    max_tokens: Annotated[int, Field(ge=16)] = 256
    int8: bool = True
    tune: bool = False
    tuning: dict[str, Any] = Field(default_factory=dict)  # settings of `pretrained`, for that stage

    @model_validator(mode="after")
    def _can_tune(self) -> Self:
        if self.tuning and not self.tune:
            raise ValueError("[tuning] has no effect without tune = true")
        self.for_tuning("")
        return self

    def for_tuning(self, encoder: str) -> PretrainedSettings:
        shared = self.model_dump(include={"seed", "checkpoint_minutes"})
        return PretrainedSettings.model_validate(shared | _TUNING | self.tuning | {"encoder": encoder})
