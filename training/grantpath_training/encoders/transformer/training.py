"""Prepares the pretrained model for its recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from grantpath.encoders.transformer import TransformerEncoder
from grantpath.errors import InputError
from grantpath.features.tokens import Texts, Tokens
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.base import Arrays, TrainableEncoder
from grantpath_training.encoders.transformer.backbone import Backbone, Exportable
from grantpath_training.encoders.transformer.frozen import frozen, name_texts
from grantpath_training.encoders.transformer.loading import Pretrained, load_pretrained
from grantpath_training.encoders.transformer.module import PretrainedModule
from grantpath_training.encoders.transformer.settings import HybridSettings, PretrainedSettings
from grantpath_training.languages import is_chinese, is_english
from grantpath_training.lexicons import learn_lexicon
from grantpath_training.loop import Trainer, build_network
from grantpath_training.run import Run

CHINESE_ENCODER = "google-bert/bert-base-chinese"
ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# A plain language model needs examples. With fewer a code, one trained to compare texts wins.
_FEWEST_ROWS_A_CODE = 2
_SAMPLE_ROWS = 16


@dataclass
class FineTuned(Exportable):
    module: PretrainedModule
    sample: Tokens
    run: Run[PretrainedSettings]

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        return self.served.tokenize(texts)

    def finish(self) -> None:
        self.backbone = Backbone(self.module.model, self.sample, self.run, int8=self.run.settings.int8)
        self.module.model = None


def prepare(corpus: Corpus, run: Run[PretrainedSettings] | Run[HybridSettings]) -> TrainableEncoder:
    settings = run.settings
    if isinstance(settings, HybridSettings):
        return _beside_ngrams(corpus, run.with_settings(settings))
    pretrained = load_pretrained(settings.encoder, settings.max_tokens)
    served = TransformerEncoder(learn_lexicon(corpus, settings.seed), pretrained.subwords)
    return _fine_tuned(served, pretrained._replace(pooling="cls"), corpus, run.with_settings(settings))


def default_encoder(corpus: Corpus) -> str:
    taxonomy = corpus.slots.taxonomy
    texts = ["".join(own) for own in corpus.texts[:: len(corpus) // 1000 + 1]] or taxonomy.names
    if is_chinese(texts):
        has_examples = len(corpus) >= _FEWEST_ROWS_A_CODE * taxonomy.is_leaf.sum()
        return CHINESE_ENCODER if has_examples else MULTILINGUAL_ENCODER
    return ENGLISH_ENCODER if is_english(texts) else MULTILINGUAL_ENCODER


def _fine_tuned(
    served: TransformerEncoder, pretrained: Pretrained, corpus: Corpus, run: Run[PretrainedSettings]
) -> FineTuned:
    settings = run.settings
    module = PretrainedModule(
        pretrained.model, len(corpus.slots), settings.width, settings.dropout, pretrained.pooling
    )
    return FineTuned(served, module, None, _sample(served, corpus), run)


def _beside_ngrams(corpus: Corpus, run: Run[HybridSettings]) -> TrainableEncoder:
    settings = run.settings
    name = settings.encoder or default_encoder(corpus)
    run.say(f"The encoder is {name}, {'tuned' if settings.tune else 'frozen'}")
    pretrained = load_pretrained(name, settings.max_tokens)
    pretrained = pretrained._replace(pooling=settings.pooling or pretrained.pooling)
    prefix = pretrained.subwords.prefix if settings.prefix is None else settings.prefix
    subwords = replace(pretrained.subwords, prefix=prefix, separator=".")
    lexicon = learn_lexicon(corpus, settings.seed, most=settings.ngrams, idf_power=settings.idf_power)
    served = TransformerEncoder(lexicon, subwords)
    torch.set_num_threads(run.cores)
    if settings.tune:
        if not len(corpus):
            raise InputError("tuning the encoder needs proposals")
        tuning = run.with_settings(settings.for_tuning(name))
        encoder = _fine_tuned(served, pretrained, corpus, tuning)
        Trainer(build_network([encoder], corpus, tuning.settings), [encoder], corpus, tuning).fit()
    backbone = Backbone(pretrained.model, _sample(served, corpus), run, int8=settings.int8)
    prepared = frozen(served, backbone, pretrained.pooling, corpus, run)
    prepared.card = {"encoder": name, "pooling": pretrained.pooling, "prefix": prefix}
    return prepared


def _sample(served: TransformerEncoder, corpus: Corpus) -> Tokens:
    texts = corpus.texts or name_texts(corpus.slots.taxonomy)
    return served.tokenize(texts[:: len(texts) // _SAMPLE_ROWS + 1])
