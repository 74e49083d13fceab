"""TIPIN's word-level Transformer (Equation 2), with the fusion's first two steps (Equation 3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from grantpath.network.attention import TransformerLayer
from grantpath.network.encoder import Encoded, EncoderModule
from grantpath.network.mixup import MixUp


class WordModule(EncoderModule):
    """Reads each field on its own. Field f takes the next lengths[f] positions of the input."""

    takes_half_precision = True

    def __init__(
        self, vectors: Tensor, lengths: Sequence[int], width: int, layers: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        self.lengths = list(lengths)
        self.width = width
        self.depth = self.word_layers = layers
        self.words = nn.Embedding(len(vectors), vectors.shape[1], _weight=vectors)
        self.resize = nn.Linear(vectors.shape[1], width) if vectors.shape[1] != width else nn.Identity()
        self.positions = nn.Parameter(torch.randn(max(lengths), width) * 0.02)
        self.layers = nn.ModuleList(TransformerLayer(width, heads, dropout) for _ in range(layers))
        # The fully connected layer from n·h to h is a shared part plus one for each position. That
        # is the same family of functions, but it starts as a sum of words and so learns far sooner.
        self.shared = nn.Parameter(torch.eye(width).repeat(layers, 1, 1))
        self.by_position = nn.Parameter(torch.zeros(layers, max(lengths), width, width))

    def embeddings(self) -> list[Tensor]:
        return [self.words.weight]

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        parts = zip(torch.split(tokens, self.lengths, 1), torch.split(weights, self.lengths, 1), strict=True)
        read = [self._read(field_ids, mask, mixup) for field_ids, mask in parts]
        return Encoded(
            fields=[torch.stack([vectors[layer] for vectors, _ in read], 1) for layer in range(self.depth)],
            present=torch.stack([present for _, present in read], 1),
        )

    def _read(self, ids: Tensor, mask: Tensor, mixup: MixUp | None) -> tuple[list[Tensor], Tensor]:
        length = ids.shape[1]
        if length == 0:
            return [mask.new_zeros(mask.shape[0], self.width)] * self.depth, mask.new_zeros(mask.shape[0])
        states = self.resize(self.words(ids)) + self.positions[:length]  # [B, n, H]
        if mixup:
            states, mask = mixup.words(states, mask, 0)
        vectors = []
        for number, layer in enumerate(self.layers):
            states = layer(states, mask)
            if mixup:
                states, mask = mixup.words(states, mask, number + 1)
            projection = self.shared[number] + self.by_position[number, :length] / length  # [n, H, H]
            flat = (states * mask[..., None]).flatten(1)  # [B, n·H]
            vectors.append(flat @ projection.flatten(0, 1) / length**0.5)
        return vectors, mask.amax(1)
