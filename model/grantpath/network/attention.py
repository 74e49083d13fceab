"""Attention and the Transformer layer, written so that their export keeps every length dynamic."""

from torch import Tensor, nn


def log_mask(present: Tensor) -> Tensor:
    """Added to attention scores, it counts each key by its weight: a mixture's word may be there in part.

    It is finite, so that a field without words gives no NaN.
    """
    return present.float().clamp(min=1e-30).log()


class Attention(nn.Module):
    """Multi-head attention, with its residual connection and layer norm."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.head_width = width // heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, queries: Tensor, memory: Tensor, present: Tensor | None = None) -> Tensor:
        """queries: [B, Q, H]; memory: [B, M, H]; present: [B, M], from 0 to 1."""
        result: Tensor = self.norm(queries + self.dropout(self.attend(queries, memory, present)))
        return result

    def attend(self, queries: Tensor, memory: Tensor, present: Tensor | None) -> Tensor:
        keys, values = self._split(self.key(memory)), self._split(self.value(memory))
        scores = self._split(self.query(queries) * self.head_width**-0.5) @ keys.transpose(-1, -2)
        if present is not None:
            mask = log_mask(present).to(scores.dtype)[:, None]
            scores = scores + (mask[:, None] if self.heads > 1 else mask)  # [B, heads, Q, M]
        attended = scores.softmax(-1) @ values
        if self.heads > 1:
            attended = attended.transpose(1, 2).flatten(2)
        result: Tensor = self.out(attended)
        return result

    def _split(self, states: Tensor) -> Tensor:
        if self.heads == 1:  # a lone call's time goes by the number of operators, so none is wasted
            return states
        return states.reshape(-1, states.shape[1], self.heads, self.head_width).transpose(1, 2)


def feed_forward(inputs: int, hidden: int, outputs: int, *, zero_init: bool = False) -> nn.Sequential:
    """With zero_init its output starts at zero, so that it adds only what it learns."""
    last = nn.Linear(hidden, outputs)
    if zero_init:
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), last)


class TransformerLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float, *, zero_init: bool) -> None:
        super().__init__()
        self.attention = Attention(width, heads, dropout)
        self.feed_forward = feed_forward(width, 2 * width, width, zero_init=zero_init)
        if zero_init:
            nn.init.zeros_(self.attention.out.weight)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        states = self.attention(states, states, present)
        result: Tensor = self.norm(states + self.dropout(self.feed_forward(states)))
        return result
