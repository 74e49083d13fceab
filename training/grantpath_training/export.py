"""Exports the network to ONNX, and proves that the graph matches it."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from grantpath.bundle import GRAPH, Bundle
from grantpath.errors import BundleError
from grantpath.features.tokens import Featurizer, Texts, Tokens
from grantpath.network.calibration import Calibrated
from grantpath.runtime import OUTPUTS, Runtime

OPSET = 18
TOLERANCE = 1e-3


def export_graph(
    model: Calibrated, featurizer: Featurizer, exposed: Sequence[str], *, fixed_length: bool
) -> bytes:
    # Invented text, so that nothing of a proposal can be left in the graph.
    example = featurizer([["研究 方法 research method " * size, "", "结果 result", ""] for size in (1, 2, 3)])
    inputs = tuple(map(torch.from_numpy, example))
    if not fixed_length:  # the tracer would freeze a length of one, which unknown n-grams can give
        inputs = tuple(part.repeat(1, 11)[:, :11].contiguous() for part in inputs)
    axes = {0: "proposals"} if fixed_length else {0: "proposals", 1: "tokens"}
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            model.eval(),
            inputs,
            input_names=Tokens._fields,
            output_names=[*OUTPUTS, *exposed],
            dynamic_shapes=[axes] * len(example),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    return _without_notes(program.model_proto)


def _without_notes(model: onnx.ModelProto) -> bytes:
    """The exporter's notes hold stack traces, with the paths of the machine that trained."""
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    content: bytes = model.SerializeToString()
    return content


def verify(graph: bytes, model: Calibrated, featurizer: Featurizer, texts: Sequence[Texts]) -> float:
    """The largest difference from PyTorch, on shapes that the export did not see."""
    longest = max(texts, key=lambda own: sum(map(len, own)))
    one_field = [[text if field == kept else "" for field, text in enumerate(longest)] for kept in range(4)]
    batches: list[list[Texts]] = [
        [longest],
        [["", "", "", ""]],
        [["?", "", "", ""], longest],
        [*one_field, *texts[:3]],
    ]
    runtime = Runtime(
        Bundle("the new model", {GRAPH: graph}), "cpu", torch.get_num_threads(), featurizer([longest])
    )
    differences = []
    for batch in batches:
        tokens = featurizer(batch)
        with torch.no_grad():
            expected = model(*map(torch.from_numpy, tokens))
        differences += [
            np.abs(got - want.numpy()).max() for got, want in zip(runtime(tokens), expected, strict=False)
        ]
    largest = float(np.max(differences))
    if not largest <= TOLERANCE:
        raise BundleError(
            f"the exported graph differs from the network by {largest:.2g}, so it was not saved"
        )
    return largest


def quantize(graph: bytes) -> bytes:
    """The large matrices in int8, for CPUs. Seven bits cannot overflow on those without VNNI."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model = onnx.load_from_string(graph)
    large = {
        table.name for table in model.graph.initializer if len(table.dims) == 2 and min(table.dims) >= 256
    }
    nodes = [node.name for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in large]
    del model.graph.value_info[:]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "int8.onnx")
        logging.disable(logging.WARNING)  # its advice to preprocess does not apply
        try:
            quantize_dynamic(
                model, path, ["MatMul"], True, True, QuantType.QInt8, nodes_to_quantize=nodes or ["none"]
            )
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()
