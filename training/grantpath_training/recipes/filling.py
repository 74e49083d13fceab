"""What a recipe hands to the shared training path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from grantpath.features.tokens import Featurizer, Texts, Tokens
from grantpath.network.encoder import Encoder


@dataclass
class Filling:
    featurizer: Featurizer
    encoder: Encoder

    def training_inputs(self, texts: list[Texts], rows: NDArray[np.int64]) -> Tokens:
        """The inputs for these training rows, whose texts may have lost fields."""
        return self.featurizer(texts)

    def finish(self) -> dict[str, bytes]:
        """Make the encoder ready for unseen text; returns the recipe's files for the bundle."""
        return self.featurizer.files()
