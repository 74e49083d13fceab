"""The n-gram encoder's settings, and the recipe `fast`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from grantpath_training.lexicons import IDF_POWER
from grantpath_training.recipe import AtLeastTwo, Count, Positive, TrainingSettings, Weight


class FastSettings(TrainingSettings):
    recipe = "fast"
    encoders: ClassVar[tuple[str, ...]] = ("ngrams",)
    learns_unseen_codes_from_names = False

    max_epochs: Count | None = 20  # with more, the upper layers learn a short history by heart
    max_steps: Count | None = 2000
    interpolation: Literal["word", "document", "none"] = "none"  # a bag has no layers, and no word order

    ngrams: Annotated[int, Field(ge=100)] | None = None
    idf_power: Weight = Field(IDF_POWER, alias="rarity_power")
    folds: AtLeastTwo = 3
    svm_cost: Positive = 2.0
    svm_epochs: Count = 4
    naive_bayes: Weight = 0.04
    rank: AtLeastTwo | None = None
    residuals: AtLeastTwo = Field(16, alias="exceptions")
