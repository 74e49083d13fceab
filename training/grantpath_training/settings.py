"""Every training setting. A recipe is a set of defaults for them; a TOML file overrides those."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from grantpath.errors import InputError, listed


class Settings(BaseModel):
    """docs/training.md explains each one. The defaults here are those of `fast`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    recipe: Literal["fast", "tipin", "pretrained"] = "fast"
    description: str = ""
    seed: int = Field(13, ge=0, lt=2**31)
    flag_level: int | None = Field(None, ge=1)
    dev_share: float = Field(0.1, gt=0, lt=1)
    assumed_interdisciplinary_share: float = Field(0.07, gt=0, lt=1)

    # The upper layers
    width: int = Field(32, ge=2)
    heads: int = Field(1, ge=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    flat_text: bool = False
    flat_head: bool = False

    # The loop
    epochs: int = Field(3, ge=1)
    min_steps: int = Field(300, ge=0)
    max_steps: int | None = Field(2000, ge=1)
    batch_size: int = Field(128, ge=2)
    learning_rate: float = Field(5e-3, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    interdisciplinary_weight: float = Field(3.0, ge=1)
    field_dropout: float = Field(0.2, ge=0, le=1)
    loss: Literal["sigmoid", "softmax"] = "sigmoid"
    history: Literal["true", "predicted"] = "predicted"
    checkpoint_minutes: float = Field(5, ge=0)

    # Selective interpolation
    interpolation: Literal["word", "cutmix", "manifold", "document", "none"] = "word"
    partner: Literal["selective", "random"] = "selective"
    mixed_share: float = Field(0.4, ge=0, le=1)
    mixtures_teach: Literal["labels", "flag"] = "flag"
    alpha: float = Field(8.0, gt=0)

    # AutoTail-BSFGM
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    tail_prior: bool = False
    tail_gate: float = Field(0.1, ge=0, le=1)
    tail_strength: float = Field(0.15, ge=0)
    count_smoothing: float = Field(1.0, gt=0)
    balanced_softmax: bool = False
    balanced_weight: float = Field(0.1, ge=0)
    balanced_strength: float = Field(0.25, ge=0)
    fgm: bool = False
    fgm_epsilon: float = Field(0.3, gt=0)
    fgm_weight: float = Field(0.5, ge=0)

    # `fast`
    ngrams: int | None = Field(None, ge=100)
    rarity_power: float = Field(1.1, ge=0)
    folds: int = Field(3, ge=2)
    svm_cost: float = Field(2.0, gt=0)
    svm_epochs: int = Field(4, ge=1)
    naive_bayes: float = Field(0.04, ge=0)
    rank: int | None = Field(None, ge=2)
    exceptions: int = Field(16, ge=2)

    # `tipin`
    layers: int = Field(2, ge=1)
    words_per_field: int = Field(100, ge=1)
    dictionary: Path | None = None
    word_vectors: Path | None = None

    # `pretrained`
    encoder: str = "google-bert/bert-base-chinese"
    encoder_learning_rate: float = Field(2e-5, gt=0)
    max_tokens: int = Field(384, ge=16)
    int8: bool = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.recipe == "fast" and self.interpolation in ("manifold", "cutmix"):
            raise ValueError(
                "a bag of n-grams has no layers or word order: use word or document interpolation"
            )
        return self


RECIPES: dict[str, dict[str, Any]] = {
    "fast": {},
    "tipin": {
        "max_steps": None,
        "interdisciplinary_weight": 1.0,
        "width": 128,
        "heads": 4,
        "epochs": 10,
        "batch_size": 64,
        "learning_rate": 2e-3,
        "history": "true",
        "mixed_share": 1.0,
        "mixtures_teach": "labels",
        "alpha": 0.4,
    },
    "pretrained": {
        "max_steps": None,
        "epochs": 2,
        "min_steps": 100,
        "batch_size": 16,
        "learning_rate": 2e-4,
        "loss": "softmax",
        "interpolation": "none",
        "label_smoothing": 0.05,
        "tail_prior": True,
        "balanced_softmax": True,
        "fgm": True,
    },
}


def settings_from(file: Path | None = None, **flags: Any) -> Settings:
    """The recipe's defaults, then the TOML file, then the flags that are not None."""
    try:
        given = tomllib.loads(file.read_text("utf-8-sig")) if file else {}
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is not a readable UTF-8 TOML file: {error}") from None
    given |= {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(**RECIPES.get(str(given.get("recipe")), {}) | given)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'settings'}: {fault['msg']}" for fault in error.errors()
        ]
        raise InputError("the settings cannot be used:" + listed(faults)) from None
