"""Prepares the pretrained model for its recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.encoders.transformer import TransformerEncoder
from grantpath.errors import InputError
from grantpath.features.tokens import Texts
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import Arrays, Graphs, TrainableEncoder
from grantpath_training.encoders.transformer.backbone import Backbone
from grantpath_training.encoders.transformer.module import PretrainedModule
from grantpath_training.encoders.transformer.settings import PretrainedSettings
from grantpath_training.lexicons import learn_lexicon
from grantpath_training.run import Run

SAMPLE_ROWS = 16


@dataclass
class FineTuned(TrainableEncoder):
    served: TransformerEncoder
    module: PretrainedModule
    sample: Sequence[Texts]
    run: Run[PretrainedSettings]
    backbone: Backbone = field(init=False)

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        return self.served.tokenize(texts)

    def finish(self) -> None:
        sample = self.served.tokenize(self.sample)
        self.backbone = Backbone(self.module.model, sample, self.run, int8=self.run.settings.int8)
        self.module.model = None

    def inputs(self, texts: Sequence[Texts]) -> Arrays:
        tokens = self.served.tokenize(texts)
        return self.backbone.states(tokens), tokens.fields, tokens.weights

    def export(self, graphs: Graphs) -> Graphs:
        return self.backbone.in_front_of(graphs)


def prepare(corpus: Corpus, run: Run[PretrainedSettings]) -> TrainableEncoder:
    from transformers import AutoModel, AutoTokenizer

    settings = run.settings
    try:
        tokenizer = AutoTokenizer.from_pretrained(settings.encoder)
        model = AutoModel.from_pretrained(settings.encoder, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"the encoder {settings.encoder} cannot be loaded: {error}") from None
    # RoBERTa and its kin keep two positions for themselves.
    max_tokens = min(settings.max_tokens, model.config.max_position_embeddings - 2)
    lexicon = learn_lexicon(corpus, settings.seed)
    served = TransformerEncoder(
        lexicon, tokenizer.backend_tokenizer.to_str(), max_tokens, tokenizer.pad_token_id
    )
    module = PretrainedModule(model, len(corpus.slots), settings.width, settings.dropout)
    return FineTuned(served, module, corpus.texts[:: -(-len(corpus) // SAMPLE_ROWS)], run)
