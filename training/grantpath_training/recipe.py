"""The settings that every recipe has. docs/training.md explains each one.

A recipe is a subclass of TrainingSettings, declared beside its encoder: it names its encoders, adds
their settings, and changes defaults.
"""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Steps = Annotated[int, Field(ge=0)]
AtLeastTwo = Annotated[int, Field(ge=2)]
Interpolation = Literal["word", "cutmix", "manifold", "document", "none"]


class SettingsGroup(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


class NetworkSettings(SettingsGroup):
    """The layers above the encoders."""

    width: AtLeastTwo = 32
    heads: Count = 1
    dropout: Fraction = 0.1
    flat_text: bool = False
    flat_head: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class LoopSettings(SettingsGroup):
    epochs: Count = 3
    min_steps: Steps = 300
    max_epochs: Count | None = None  # that min_steps may stretch a small corpus to
    max_steps: Count | None = None
    batch_size: AtLeastTwo = 128
    learning_rate: Positive = 5e-3
    encoder_learning_rate: Positive = 2e-5
    weight_decay: Weight = 0.01
    warmup: Fraction = 0.1
    interdisciplinary_weight: Annotated[float, Field(ge=1)] = 3.0
    field_dropout: Share = 0.2
    loss: Literal["sigmoid", "softmax"] = "sigmoid"
    history: Literal["true", "predicted"] = "predicted"
    checkpoint_minutes: Weight = 5

    def steps(self, per_epoch: int) -> int:
        stretched = min(self.min_steps, self.max_epochs * per_epoch) if self.max_epochs else self.min_steps
        steps = max(self.epochs * per_epoch, stretched)
        return min(steps, self.max_steps or steps)


class InterpolationSettings(SettingsGroup):
    """TIPIN's selective interpolation."""

    interpolation: Interpolation = "none"
    partner: Literal["selective", "random"] = "selective"
    mixed_share: Share = 0.4
    mixtures_teach: Literal["labels", "flag"] = "flag"
    alpha: Positive = 8.0

    @property
    def mixes_for_flag(self) -> bool:
        return self.interpolation != "none" and self.mixtures_teach == "flag"


class AutoTailSettings(SettingsGroup):
    label_smoothing: Fraction = 0.0
    tail_prior: bool = False
    tail_gate: Share = 0.1
    tail_strength: Weight = 0.15
    count_smoothing: Positive = 1.0
    balanced_softmax: bool = False
    balanced_weight: Weight = 0.1
    balanced_strength: Weight = 0.25
    fgm: bool = False
    fgm_epsilon: Positive = 0.3
    fgm_weight: Weight = 0.5


class TrainingSettings(AutoTailSettings, InterpolationSettings, LoopSettings, NetworkSettings):
    recipe: ClassVar[str]
    encoders: ClassVar[tuple[str, ...]]  # the modules of grantpath_training.encoders that it uses
    gains_from_an_encoder: ClassVar[bool] = True  # it knows nothing but its training rows
    starts_from_names: ClassVar[bool] = False  # whether it gives a model without any proposals
    learns_unseen_codes_from_names: ClassVar[bool] = True  # as one more example; or its encoders see to them

    description: str = ""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 13
    flag_level: Count | None = None
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    assumed_interdisciplinary_share: Annotated[float, Field(gt=0, lt=1)] = 0.07
