"""The pretrained model once it is fixed: exported, and from then on run as it will be served."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.encoders.transformer import TransformerEncoder
from grantpath.errors import BundleError
from grantpath.features.tokens import Texts, Tokens
from grantpath.layout import Graph
from grantpath.runtime import open_session
from grantpath_training.encoders.base import Arrays, Exported, Graphs, TrainableEncoder, as_tensors
from grantpath_training.encoders.transformer.graphs import IDS, WEIGHTS, cpu_graph, cuda_graph, in_front
from grantpath_training.run import Run

# Of the token states' size. int8 errs by a tenth, and a wrongly traced graph by about all of it.
_LARGEST_ERROR = 0.35


class Backbone:
    def __init__(self, model: Any, sample: Tokens, run: Run[Any], *, int8: bool) -> None:
        self._model, self._cores, self._int8 = model.cpu().eval(), run.cores, int8
        self.width: int = model.config.hidden_size
        sequences = _sequences(sample)
        self._graph = cpu_graph(model, list(map(torch.from_numpy, sequences)), int8=int8)
        self._session = open_session(self._graph.SerializeToString(), 1)  # whole rows run side by side
        self._verify(max(sequences, key=len))

    def states(self, tokens: Tokens) -> NDArray[np.float32]:
        """[proposals, tokens, width], with zeros for padding."""
        with ThreadPoolExecutor(self._cores) as pool:
            rows = list(pool.map(self._run, _sequences(tokens)))
        states = np.zeros((*tokens.ids.shape, rows[0].shape[1]), np.float32)
        for padded, own in zip(states, rows, strict=True):
            padded[: len(own)] = own
        return states

    def in_half_precision(self, device: torch.device) -> Callable[[Tokens], torch.Tensor]:
        """The states as CUDA serves them. The device holds the model for as long as the function lives."""
        model = copy.deepcopy(self._model).to(device, torch.float16)

        @torch.no_grad()
        def states(tokens: Tokens) -> torch.Tensor:
            ids, _, weights = as_tensors(tokens, device)
            found: torch.Tensor = model(input_ids=ids, attention_mask=weights.long()).last_hidden_state
            return found.float()

        return states

    def in_front_of(self, graphs: Graphs) -> Graphs:
        cpu = Graph(file="model.int8.onnx", takes_batches=False) if self._int8 else graphs["cpu"].graph
        half = in_front(cuda_graph(self._model), graphs["cuda"].model)
        return {
            "cpu": Exported(cpu, in_front(self._graph, graphs["cpu"].model)),
            "cuda": Exported(Graph(file="model.half.onnx"), half, is_exact=False),
        }

    def _run(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        inputs = {IDS: ids[None], WEIGHTS: np.ones((1, len(ids)), np.float32)}
        states: NDArray[np.float32] = self._session.run(None, inputs)[0][0]
        return states

    def _verify(self, ids: NDArray[np.int64]) -> None:
        with torch.no_grad():
            expected = self._model(input_ids=torch.from_numpy(ids)[None]).last_hidden_state[0].numpy()
        error = np.linalg.norm(self._run(ids) - expected) / np.linalg.norm(expected)
        if not error <= (_LARGEST_ERROR if self._int8 else 1e-3):
            advice = "; try int8 = false in the settings" if self._int8 else ""
            raise BundleError(f"the exported encoder differs from PyTorch's by {error:.0%}{advice}")


@dataclass
class Exportable(TrainableEncoder):
    """Once finished, its module takes the backbone's token states, and the two are exported as one."""

    served: TransformerEncoder
    backbone: Backbone | None

    def inputs(self, texts: Sequence[Texts]) -> Arrays:
        assert self.backbone
        tokens = self.served.tokenize(texts)
        return self.backbone.states(tokens), tokens.fields, tokens.weights

    def export(self, graphs: Graphs) -> Graphs:
        assert self.backbone
        return self.backbone.in_front_of(graphs)


def _sequences(tokens: Tokens) -> Sequence[NDArray[np.int64]]:
    return [ids[weights > 0] for ids, weights in zip(tokens.ids, tokens.weights, strict=True)]
