"""A BERT-like encoder as the word level."""

from contextlib import ExitStack
from typing import Any

from torch import Tensor, nn

from grantpath.network.attention import log_mask
from grantpath.network.encoder import Encoded, EncoderModule, by_field
from grantpath.network.mixup import MixUp
from grantpath_training.encoders.transformer.loading import Pooling
from grantpath_training.encoders.transformer.pooling import pool


class PretrainedModule(EncoderModule):
    """Reads the fields as one sequence, as it was pretrained to. Its pooled state gives the direct
    logits, and the mean of each field's tokens goes to the upper layers."""

    gives_direct = True
    takes_half_precision = True

    def __init__(self, model: Any, slots: int, width: int, dropout: float, pooling: Pooling = "cls") -> None:
        super().__init__()
        self.pooling = pooling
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
        present = members.sum(2).sign()
        if self.model is None:
            states = tokens
        elif mixup and mixup.place != "document":
            states = self._read_mixed(tokens, weights, mixup)
            members, present = mixup.blend(members), mixup.blend(present)
        else:
            states = self.model(input_ids=tokens, attention_mask=weights.long()).last_hidden_state
        means = members @ states / members.sum(2, keepdim=True).clamp(min=1)
        summary = states[:, 0]
        if self.pooling == "mean":  # at the length of a token's state
            summary = pool(states, fields, weights, "mean") * states.shape[2] ** 0.5
        return Encoded([self.narrow(means)], present, self.classifier(self.dropout(summary)))

    def _read_mixed(self, ids: Tensor, mask: Tensor, mixup: MixUp) -> Any:
        """The model is given its mask ready to add, since its own has only zeros and ones."""
        vectors, mask = mixup.words(self.model.get_input_embeddings()(ids), mask, 0)
        additive = log_mask(mask)[:, None, None]
        mixed_additive = log_mask(mixup.blend(mask))[:, None, None]

        def mix(_layer: nn.Module, _inputs: object, output: Any) -> Any:
            states, _ = mixup.words(output[0] if isinstance(output, tuple) else output, mask, mixup.layer)
            return (states, *output[1:]) if isinstance(output, tuple) else states

        def swap_mask(_layer: nn.Module, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
            swapped = [mixed_additive if own is additive else own for own in (*inputs, *named.values())]
            return tuple(swapped[: len(inputs)]), dict(zip(named, swapped[len(inputs) :], strict=True))

        with ExitStack() as hooks:
            if mixup.layer:
                hooks.enter_context(self._layers()[mixup.layer - 1].register_forward_hook(mix))
                for layer in list(self._layers())[mixup.layer :]:
                    hooks.enter_context(layer.register_forward_pre_hook(swap_mask, with_kwargs=True))
            return self.model(inputs_embeds=vectors, attention_mask=additive).last_hidden_state

    def _layers(self) -> nn.ModuleList:
        """Architectures name their stack of layers differently, but it is their first list."""
        return next(module for module in self.model.modules() if isinstance(module, nn.ModuleList))
