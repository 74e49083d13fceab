import os
import threading

import onnx
import pytest

from grantpath import DeviceError, Predictor
from grantpath.bundle import STARTERS, Bundle
from grantpath.runtime import Runtime, usable_cores
from servers import long_proposals

# Operators that have a CUDA kernel at opset 18, by the types of their data that our graphs may use.
# The source is docs/OperatorKernels.md in ONNX Runtime's repository.
CUDA_KERNELS = {
    "FLOAT INT64 INT16 INT8 BOOL": "Cast Concat Expand Gather GatherElements Identity Reshape "
    "ScatterElements ScatterND Shape Slice Split Squeeze Transpose Unsqueeze",
    "FLOAT INT64 BOOL": "Equal GatherND",
    "FLOAT INT64": "Add Clip ConstantOfShape CumSum Div Greater GreaterOrEqual Max Min Mul Neg Pow Range "
    "ReduceMax ReduceSum Sign Sub TopK Where",
    "FLOAT": "Erf Exp Gemm IsNaN LayerNormalization Log MatMul Pad ReduceL2 ReduceMean "
    "Relu Sigmoid Softmax Softplus Sqrt Tanh",
    "BOOL": "And Not Or",
    "FLOAT16": "Add Cast Gather Gelu LayerNormalization MatMul MultiHeadAttention Reshape Shape",
    "INT32": "Cast ReduceSum",
}


def without_cuda_kernel(folder):
    bundle = Bundle.read(folder)
    model = onnx.shape_inference.infer_shapes(
        onnx.load_from_string(bundle.files[bundle.layout.graphs["cuda"].file])
    )
    assert {(opset.domain, opset.version) for opset in model.opset_import} <= {("", 18), ("com.microsoft", 1)}
    graph = model.graph
    types = {
        value.name: value.type.tensor_type.elem_type
        for value in (*graph.input, *graph.output, *graph.value_info)
    }
    types |= {table.name: table.data_type for table in graph.initializer}
    allowed = {
        (op, kind) for kinds, ops in CUDA_KERNELS.items() for op in ops.split() for kind in kinds.split()
    }
    used = {
        (node.op_type, onnx.TensorProto.DataType.Name(types[node.input[node.op_type == "Where"]]))
        for node in graph.node
        if node.op_type != "Constant"
    }
    return sorted(used - allowed)


def test_threads_stay_within_the_quota(tmp_path):
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == len(os.sched_getaffinity(0))
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    assert usable_cores(tmp_path) == 1


def test_cuda_is_used_or_refused():
    if Predictor(device="auto").device == "cuda":
        assert Predictor(device="cuda").device == "cuda"
    else:
        with pytest.raises(DeviceError, match="CUDA does not work here"):
            Predictor(device="cuda")


def test_every_recipe_and_starter_has_only_operators_with_cuda_kernels(trained):
    folders = [*map(trained, ("fast", "hybrid", "tipin", "pretrained")), *STARTERS.iterdir()]
    assert [fault for folder in folders for fault in without_cuda_kernel(folder)] == []


def test_a_second_thread_takes_runs_of_a_batch_and_changes_no_answer(monkeypatch):
    proposals, threads, run = long_proposals() * 4, set(), Runtime.__call__
    alone, paired = (Predictor(device="cpu", threads=count) for count in (1, 2))
    monkeypatch.setattr(Runtime, "__call__", lambda *given: threads.add(threading.get_ident()) or run(*given))
    expected = alone.predict_many(proposals)
    assert threads == {threading.get_ident()}
    assert paired.predict_many(proposals) == expected
    assert len(threads) > 1
