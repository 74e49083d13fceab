"""Linear layers in int8, for CPUs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_LARGE = 256  # smaller matrices gain nothing
_LARGEST_WEIGHT = 64  # seven bits cannot overflow on CPUs without VNNI


class Int8Linear(nn.Module):
    """Exports as ONNX Runtime's own operator, which rounds its input anew in each run.

    A few channels of a Transformer are far larger than the rest, and plain rounding loses the others.
    So channels are first evened out between input and weights (as in SmoothQuant), and the bias takes up
    the mean error. On bert-base-chinese that leaves a quarter of the error.
    """

    smoothing: Tensor
    weight: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, linear: nn.Linear, mean: Tensor, mean_square: Tensor) -> None:
        super().__init__()
        smoothing = mean_square.clamp(min=1e-3 * mean_square.median() + 1e-12) ** -0.25
        smoothed = linear.weight / smoothing
        scale = smoothed.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        rounded = (smoothed / scale[:, None]).round()
        error = linear.weight - rounded * scale[:, None] * smoothing
        self.register_buffer("smoothing", smoothing)
        self.register_buffer("weight", rounded.T.contiguous().to(torch.int8))
        self.register_buffer("scale", scale)
        self.register_buffer("bias", error @ mean + (0 if linear.bias is None else linear.bias))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (inputs * self.smoothing, self.weight, self.scale, None, self.bias),
            dtype=inputs.dtype,
            shape=(*inputs.shape[:-1], len(self.bias)),
            version=1,
        )


@torch.no_grad()
def quantize(model: Any, sample: Iterable[Tensor]) -> None:
    """Replace the model's large linear layers. The sample's token ids show what their inputs are like."""
    large = {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and min(module.weight.shape) >= _LARGE
    }
    moments: dict[nn.Module, list[Tensor]] = {module: [] for module in large.values()}

    def record(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        tokens = inputs[0].flatten(0, -2)
        moments[module].append(torch.stack([tokens.mean(0), tokens.square().mean(0)]))

    hooks = [module.register_forward_pre_hook(record) for module in moments]
    for ids in sample:
        model(input_ids=ids[None])
    for hook in hooks:
        hook.remove()
    for name, module in large.items():
        if moments[module]:
            model.set_submodule(name, Int8Linear(module, *torch.stack(moments[module]).mean(0)))
