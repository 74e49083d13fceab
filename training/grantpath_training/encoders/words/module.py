"""TIPIN's word-level Transformer (Equation 2), with the fusion's first two steps (Equation 3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from grantpath.network.attention import Attention, feed_forward
from grantpath.network.encoder import Encoded, EncoderModule
from grantpath.network.mixup import MixUp


class WordLayer(nn.Module):
    """A Transformer layer that normalises its branches' inputs and starts as the identity. So the words
    keep their lengths, which say how telling each is, and the model starts as a weighted bag of words."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(width, heads, dropout=0)
        for parameter in self.attention.out.parameters():
            nn.init.zeros_(parameter)
        self.feed_forward = feed_forward(width, width, width, zero_init=True)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """states: [B, n, H]; mask: [B, n], from 0 to 1."""
        normalised = self.attention.norm(states)
        states = states + self.attention.attend(normalised, normalised, mask)
        result: Tensor = states + self.feed_forward(self.norm(states))
        return result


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
        self.word_dropout = nn.Dropout1d(dropout)
        self.resize = nn.Linear(vectors.shape[1], width) if vectors.shape[1] != width else nn.Identity()
        self.positions = nn.Parameter(torch.randn(max(lengths), width) * 0.02)
        self.layers = nn.ModuleList(WordLayer(width, heads) for _ in range(layers))
        # The fully connected layer from n·h to h is factored into a gain for each position and a shared
        # matrix. In full it has millions of weights, and learns the training rows by heart.
        self.by_position = nn.Parameter(torch.ones(layers, max(lengths), 1))
        self.shared = nn.Parameter(torch.eye(width).repeat(layers, 1, 1))

    def embeddings(self) -> list[Tensor]:
        return [self.words.weight]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.words.parameters())

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        parts = zip(torch.split(tokens, self.lengths, 1), torch.split(weights, self.lengths, 1), strict=True)
        read = [self._read(ids, mask, mixup) for ids, mask in parts]
        return Encoded(
            fields=[torch.stack([vectors[layer] for vectors, _ in read], 1) for layer in range(self.depth)],
            present=torch.stack([present for _, present in read], 1),
        )

    def _read(self, ids: Tensor, mask: Tensor, mixup: MixUp | None) -> tuple[list[Tensor], Tensor]:
        """One field's vector after each layer, and how far the field is there."""
        length = ids.shape[1]
        if self.training:  # positions that the whole batch leaves empty only cost time
            length = int(mask.any(0).sum())
            ids, mask = ids[:, :length], mask[:, :length]
        if length == 0:
            return [mask.new_zeros(mask.shape[0], self.width)] * self.depth, mask.new_zeros(mask.shape[0])
        states = self.resize(self.word_dropout(self.words(ids))) + self.positions[:length]  # [B, n, H]
        if mixup:
            states, mask = mixup.words(states, mask, 0)
        vectors = []
        for number, layer in enumerate(self.layers):
            states = layer(states, mask)
            if mixup:
                states, mask = mixup.words(states, mask, number + 1)
            weights = mask * self.by_position[number, :length, 0]
            total = (weights[:, None] @ states)[:, 0] / (mask.sum(1, keepdim=True) + 1) ** 0.5
            vectors.append(total @ self.shared[number])
        return vectors, mask.amax(1)
