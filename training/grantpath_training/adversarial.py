"""FGM: a second loss, with the embeddings moved along their normalised gradient."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


@contextmanager
def moved_along_gradient(embedding: Tensor, epsilon: float) -> Iterator[None]:
    """Inside, the parameter is at e + ε·g / ‖g‖. Afterwards it is exactly where it was."""
    original = embedding.detach().clone()
    with torch.no_grad():
        if embedding.grad is not None:
            # A zero gradient, or one that overflowed in half precision, gives no direction.
            direction = embedding.grad / torch.linalg.vector_norm(embedding.grad)
            embedding.add_(direction.nan_to_num_(0, 0, 0), alpha=epsilon)
    try:
        yield
    finally:
        with torch.no_grad():
            embedding.copy_(original)
