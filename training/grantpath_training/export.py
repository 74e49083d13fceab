"""Exports the network to ONNX, and proves that every graph that can be served matches it."""

from collections.abc import Sequence

import numpy as np
import torch

from grantpath.bundle import INPUTS, Bundle
from grantpath.errors import BundleError
from grantpath.features.tokens import Texts, Tokens, regroup
from grantpath.layout import Graph
from grantpath.network.calibration import Calibrated
from grantpath.runtime import OUTPUTS
from grantpath.scoring import Scorer
from grantpath_training.corpus import single_fields
from grantpath_training.encoders.base import Exported, Graphs, TrainableEncoder, as_tensors
from grantpath_training.tracing import Axes, to_onnx

TOLERANCE = 1e-3
# For a graph in another precision: the mean over proposals of the largest difference in a probability
ROUNDING_TOLERANCE = 0.1
_EXAMPLE_TOKENS = 11


def export_graphs(model: Calibrated, encoders: Sequence[TrainableEncoder]) -> Graphs:
    # Invented text, so that nothing of a proposal can be left in the graph.
    texts = [["研究 方法 research method " * size, "", "结果 result", ""] for size in (1, 2, 3)]
    example: dict[str, torch.Tensor] = {}
    axes: list[Axes] = []
    for encoder in encoders:
        name = encoder.served.name
        for part, tensor in zip(Tokens._fields, as_tensors(encoder.inputs(texts)), strict=True):
            if encoder.has_fixed_length:
                example[f"{name}_{part}"] = tensor
                axes.append({0: "proposals"})
            else:  # the tracer would freeze a length of one, which unknown tokens can give
                example[f"{name}_{part}"] = tensor[:, torch.arange(_EXAMPLE_TOKENS) % tensor.shape[1]]
                axes.append({0: "proposals", 1: f"{name}_tokens"})
    exposed = [name for encoder in encoders for name in encoder.module.exposed_names]
    plain = Exported(Graph(file="model.onnx"), to_onnx(model, example, axes, [*OUTPUTS, *exposed]))
    graphs: Graphs = {"cpu": plain, "cuda": plain}
    for encoder in encoders:
        graphs = encoder.export(graphs)
    return graphs


def verify(
    bundle: Bundle,
    graphs: Graphs,
    model: Calibrated,
    encoders: Sequence[TrainableEncoder],
    texts: Sequence[Texts],
) -> dict[str, float]:
    """Each graph's difference from the network, on the CPU and on shapes that the export did not see."""
    longest = max(texts, key=lambda own: sum(map(len, own)))
    batches: list[list[Texts]] = [
        [longest],
        [["", "", "", ""]],
        [["?", "", "", ""], longest],
        [*single_fields(longest), *texts[:8]],
    ]
    read_as = bundle.json(INPUTS)["read_fields_as"]
    outputs = []
    for batch in batches:
        regrouped = [regroup(own, read_as) for own in batch]
        with torch.no_grad():
            outputs.append(model([part for own in encoders for part in as_tensors(own.inputs(regrouped))]))
    expected = np.vstack([np.column_stack(own[:2]) for own in outputs])
    differences = {}
    for graph, _, is_exact in {own.graph.file: own for own in graphs.values()}.values():
        scorer = Scorer(bundle.with_cpu_graph(graph), "cpu", None)
        found = np.vstack([np.column_stack(scorer(batch)[:2]) for batch in batches])
        by_row = np.abs(found - expected).max(1)
        difference = differences[graph.file] = float(by_row.max() if is_exact else by_row.mean())
        if not difference <= (TOLERANCE if is_exact else ROUNDING_TOLERANCE):
            raise BundleError(
                f"{graph.file} differs from the network by {difference:.2g}, so it was not saved"
            )
    return differences
