"""A BERT-like encoder as the word level."""

from typing import Any

from torch import Tensor, nn

from grantpath.network.encoder import Encoded, EncoderModule, by_field
from grantpath.network.mixup import MixUp


class PretrainedModule(EncoderModule):
    """Reads the fields as one sequence, as it was pretrained to. Its first token ([CLS]) gives the
    direct logits, and the mean of each field's tokens goes to the upper layers."""

    gives_direct = True

    def __init__(self, model: Any, slots: int, width: int, dropout: float) -> None:
        super().__init__()
        self.model: Any = model  # None once it is exported, and the tokens are given as its states
        self.word_layers = len(self._layers())
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(model.config.hidden_size, slots)
        nn.init.normal_(self.classifier.weight, std=0.02)
        self.narrow = nn.Linear(model.config.hidden_size, width)

    def embeddings(self) -> list[Tensor]:
        return [self.model.get_input_embeddings().weight]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.model.parameters())

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        members = by_field(fields, weights)  # [B, F, T]
        if self.model is None:
            states = tokens
        elif mixup and mixup.place != "document":
            states = self._read_mixed(tokens, weights, mixup)
            members = mixup.blend(members)
        else:
            states = self.model(input_ids=tokens, attention_mask=weights.long()).last_hidden_state
        present = members.sum(2)
        means = members @ states / present.clamp(min=1)[..., None]
        return Encoded([self.narrow(means)], present, self.classifier(self.dropout(states[:, 0])))

    def _read_mixed(self, ids: Tensor, mask: Tensor, mixup: MixUp) -> Any:
        vectors, mixed_mask = mixup.words(self.model.get_input_embeddings()(ids), mask, 0)
        if mixup.layer == 0:
            return self.model(
                inputs_embeds=vectors, attention_mask=mixed_mask.sign().long()
            ).last_hidden_state

        def mix(_module: nn.Module, _inputs: object, output: Any) -> Any:
            if isinstance(output, tuple):
                return (mixup.blend(output[0]), *output[1:])
            return mixup.blend(output)

        with self._layers()[mixup.layer - 1].register_forward_hook(mix):
            return self.model(inputs_embeds=vectors, attention_mask=mask.long()).last_hidden_state

    def _layers(self) -> nn.ModuleList:
        """Architectures name their stack of layers differently, but it is their first list."""
        return next(module for module in self.model.modules() if isinstance(module, nn.ModuleList))
