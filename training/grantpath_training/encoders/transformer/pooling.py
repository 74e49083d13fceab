"""Token states to one vector for the proposal."""

from torch import Tensor
from torch.nn.functional import normalize

from grantpath.network.encoder import by_field
from grantpath_training.encoders.transformer.loading import Pooling

# A field counts by this power of its length: a title says more for each token, but an abstract says more.
_LENGTH_POWER = 0.5


def pool(states: Tensor, fields: Tensor, weights: Tensor, pooling: Pooling) -> Tensor:
    """[B, T, H] to [B, H], of length one."""
    if pooling == "cls":
        return normalize(states[:, 0])
    members = by_field(fields, weights)  # [B, F, T]
    shares = (members * members.sum(2, keepdim=True).clamp(min=1) ** (_LENGTH_POWER - 1)).sum(1, keepdim=True)
    return normalize((shares @ states)[:, 0])
