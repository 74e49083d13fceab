"""`pretrained`: any BERT-like encoder, by its Hugging Face name or its folder."""

import torch
from transformers import AutoModel, AutoTokenizer

from grantpath.errors import InputError
from grantpath.features.lexicon import Lexicon
from grantpath.features.subwords import SubwordFeaturizer
from grantpath.network.pretrained_encoder import PretrainedEncoder
from grantpath_training.corpus import Corpus
from grantpath_training.recipes.filling import Filling
from grantpath_training.settings import Settings


def prepare(corpus: Corpus, lexicon: Lexicon, settings: Settings, *, quiet: bool) -> Filling:
    try:
        tokenizer = AutoTokenizer.from_pretrained(settings.encoder)
        model = AutoModel.from_pretrained(settings.encoder, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"the encoder {settings.encoder} cannot be loaded: {error}") from None
    # RoBERTa and its kin keep two positions for themselves.
    max_tokens = min(settings.max_tokens, model.config.max_position_embeddings - 2)
    featurizer = SubwordFeaturizer(tokenizer.backend_tokenizer.to_str(), max_tokens, tokenizer.pad_token_id)
    return Filling(featurizer, PretrainedEncoder(model, len(corpus.slots), settings.width, settings.dropout))
