"""A PyTorch module to an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from torch import Tensor, nn

OPSET = 18

Axes = Mapping[int, str]


def to_onnx(
    module: nn.Module, example: Mapping[str, Tensor], axes: Sequence[Axes], outputs: Sequence[str]
) -> onnx.ModelProto:
    """The module takes one list of the example's tensors; `axes` names the dynamic ones of each."""
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            (list(example.values()),),
            input_names=list(example),
            output_names=outputs,
            dynamic_shapes=[[dict(own) for own in axes]],
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model
