"""A pretrained model as ONNX graphs: in int8 for a CPU, and in half precision for CUDA."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from grantpath.encoders.transformer import STATES
from grantpath_training.encoders.transformer.int8 import quantize
from grantpath_training.tracing import to_onnx

IDS, WEIGHTS = "transformer_ids", "transformer_weights"
_FUSED = "grantpath_fused_attention"
_LARGE_TABLE = 1000  # rows


def cpu_graph(model: Any, sample: Sequence[Tensor], *, int8: bool) -> onnx.ModelProto:
    """Token ids and their mask to token states. The sample's ids are what int8 is fitted to."""
    model = copy.deepcopy(model).cpu().eval()
    if not int8:
        return _traced(model)
    quantize(model, sample)
    graph = _traced(model)
    _halve_embeddings(graph.graph)
    return graph


def cuda_graph(model: Any) -> onnx.ModelProto:
    """The same in half precision. The states come out in single precision."""
    return _traced(copy.deepcopy(model).to("cpu", torch.float16))


class _TokenStates(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: list[Tensor]) -> Tensor:
        ids, weights = inputs
        states: Tensor = self.model(input_ids=ids, attention_mask=weights.int()).last_hidden_state
        return states.float()


class _FusedGelu(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::Gelu", (inputs,), dtype=inputs.dtype, shape=inputs.shape, version=1
        )


def _traced(model: Any) -> onnx.ModelProto:
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.activations import GELUActivation

    if model.is_backend_compatible():  # other architectures keep their own attention
        AttentionInterface.register(_FUSED, _fused_attention)
        AttentionMaskInterface.register(_FUSED, _padding_mask)
        model.set_attn_implementation(_FUSED)
    for name, module in list(model.named_modules()):
        if isinstance(module, GELUActivation):
            model.set_submodule(name, _FusedGelu())
    example = {IDS: torch.full((3, 11), 4), WEIGHTS: torch.ones(3, 11)}
    return to_onnx(_TokenStates(model), example, [{0: "proposals", 1: "transformer_tokens"}] * 2, [STATES])


def _padding_mask(attention_mask: Tensor, **_: Any) -> Tensor:
    return attention_mask.int()


def _fused_attention(
    _module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """ONNX Runtime's own operator, which on CUDA never builds the matrix of scores."""
    heads = query.shape[1]
    query, key, value = (part.transpose(1, 2).flatten(2) for part in (query, key, value))  # [B, T, H]
    attended = torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        # Padding is on the right, so a length for each row says all, and allows the quickest kernels.
        (query, key, value, None, mask.sum(1, dtype=torch.int32)),
        {"num_heads": heads, "scale": float(scaling)},
        dtype=query.dtype,
        shape=query.shape,
        version=1,
    )
    return attended, None


def _halve_embeddings(graph: onnx.GraphProto) -> None:
    """A multilingual vocabulary is most of a model's size, and is only ever looked up."""
    tables = {own.name: own for own in graph.initializer if len(own.dims) == 2 and own.dims[0] > _LARGE_TABLE}
    for position, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Gather" and (table := tables.get(node.input[0])):
            table.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(table).astype(np.float16), table.name)
            )
            looked_up, node.output[0] = node.output[0], f"{node.output[0]}_half"
            cast = onnx.helper.make_node("Cast", [node.output[0]], [looked_up], to=onnx.TensorProto.FLOAT)
            graph.node.insert(position + 1, cast)
            for stale in [info for info in graph.value_info if info.name == table.name]:
                graph.value_info.remove(stale)


def in_front(encoder: onnx.ModelProto, network: onnx.ModelProto) -> onnx.ModelProto:
    """One graph, in which the network reads the encoder's token states where it took them as an input."""
    front = onnx.compose.add_prefix_graph(
        encoder.graph, "encoder/", rename_inputs=False, rename_outputs=False
    )
    nodes = copy.deepcopy(list(network.graph.node))
    for node in nodes:
        node.input[:] = [STATES if name == IDS else name for name in node.input]
    graph = onnx.helper.make_graph(
        [*front.node, *nodes],
        network.graph.name,
        [front.input[0] if own.name == IDS else own for own in network.graph.input],
        [*network.graph.output, *front.output],
        [*front.initializer, *network.graph.initializer],
        value_info=[*front.value_info, *network.graph.value_info],
    )
    opsets = {opset.domain: opset for opset in (*encoder.opset_import, *network.opset_import)}
    return onnx.helper.make_model(graph, opset_imports=list(opsets.values()), ir_version=network.ir_version)
