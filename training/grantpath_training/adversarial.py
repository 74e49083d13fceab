"""FGM: a second loss, with the embeddings moved along their normalised gradient."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor


@contextmanager
def moved_along_gradient(embeddings: Sequence[Tensor], epsilon: float) -> Iterator[None]:
    """Inside, each parameter is at e + ε·g / ‖g‖. Afterwards it is exactly where it was."""
    originals = [embedding.detach().clone() for embedding in embeddings]
    with torch.no_grad():
        for embedding in embeddings:
            if embedding.grad is not None:
                # A zero gradient, or one that overflowed in half precision, gives no direction.
                direction = embedding.grad / torch.linalg.vector_norm(embedding.grad)
                embedding.add_(direction.nan_to_num_(0, 0, 0), alpha=epsilon)
    try:
        yield
    finally:
        with torch.no_grad():
            for embedding, original in zip(embeddings, originals, strict=True):
                embedding.copy_(original)
