"""What training asks of an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from grantpath.encoders.base import Encoder
from grantpath.features.tokens import Texts
from grantpath.layout import Device, Graph
from grantpath.network.encoder import EncoderModule
from grantpath_training.corpus import Corpus
from grantpath_training.run import Run

Arrays = Sequence[NDArray[Any]]  # a module's tokens, their fields and their weights


class Exported(NamedTuple):
    graph: Graph
    model: onnx.ModelProto
    is_exact: bool = True  # or it computes in another precision than calibration saw


Graphs = dict[Device, Exported]


@dataclass
class TrainableEncoder:
    served: Encoder
    module: EncoderModule
    card: dict[str, Any] = field(default_factory=dict, kw_only=True)  # what it chose, for the model card
    trains_out_of_fold: ClassVar[bool] = False  # whether it shows the network each row as if unseen
    has_fixed_length: ClassVar[bool] = False  # whether every proposal has as many tokens

    def inputs(self, texts: Sequence[Texts]) -> Arrays:
        """The module's inputs for any proposals, once it is finished."""
        return self.served.read(texts).tokens

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        """Its inputs for these training rows, whose texts may have lost fields."""
        return self.inputs(texts)

    def finish(self) -> None:
        """Make `served` and the module ready for unseen text."""

    def reopen(self) -> None:
        """Undo `finish`, if it trains out of fold: the module takes `training_inputs` again."""

    def export(self, graphs: Graphs) -> Graphs:
        """The network's graph for each device, with whatever this encoder changes in it."""
        return graphs


def as_tensors(arrays: Arrays, device: torch.device | str = "cpu") -> list[torch.Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def prepare_encoder(name: str, corpus: Corpus, run: Run[Any]) -> TrainableEncoder:
    prepared: TrainableEncoder = import_module(f"{__package__}.{name}").prepare(corpus, run)
    return prepared
