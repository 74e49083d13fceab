"""A BERT-like encoder as the word level."""

from typing import Any

from torch import Tensor, nn

from grantpath.network.encoder import Encoded, Encoder, by_field
from grantpath.network.mixing import Mixing


class PretrainedEncoder(Encoder):
    """Reads the fields as one sequence, as it was pretrained to. Its first token ([CLS]) gives the
    direct logits, and the mean of each field's tokens goes to the upper layers."""

    gives_direct = True

    def __init__(self, model: Any, slots: int, width: int, dropout: float) -> None:
        super().__init__()
        self.model = model
        self.word_layers = len(self._layers())
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(model.config.hidden_size, slots)
        nn.init.normal_(self.classifier.weight, std=0.02)
        self.narrow = nn.Linear(model.config.hidden_size, width)

    @property
    def embedding(self) -> Tensor:
        weight: Tensor = self.model.get_input_embeddings().weight
        return weight

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.model.parameters())

    def forward(self, ids: Tensor, fields: Tensor, weights: Tensor, mixing: Mixing | None = None) -> Encoded:
        members = by_field(fields, weights)  # [B, F, T]
        if mixing and mixing.place != "document":
            states = self._read_mixed(ids, weights, mixing)
            members = mixing.blend(members)
        else:
            states = self.model(input_ids=ids, attention_mask=weights.long()).last_hidden_state
        present = members.sum(2)
        means = members @ states / present.clamp(min=1)[..., None]
        return Encoded([self.narrow(means)], present, self.classifier(self.dropout(states[:, 0])))

    def _read_mixed(self, ids: Tensor, mask: Tensor, mixing: Mixing) -> Any:
        vectors, mixed_mask = mixing.words(self.model.get_input_embeddings()(ids), mask, 0)
        if mixing.layer == 0:
            return self.model(
                inputs_embeds=vectors, attention_mask=mixed_mask.sign().long()
            ).last_hidden_state

        def mix(_module: nn.Module, _inputs: object, output: Any) -> Any:
            if isinstance(output, tuple):
                return (mixing.blend(output[0]), *output[1:])
            return mixing.blend(output)

        with self._layers()[mixing.layer - 1].register_forward_hook(mix):
            return self.model(inputs_embeds=vectors, attention_mask=mask.long()).last_hidden_state

    def _layers(self) -> nn.ModuleList:
        """Architectures name their stack of layers differently, but it is their first list."""
        return next(module for module in self.model.modules() if isinstance(module, nn.ModuleList))
