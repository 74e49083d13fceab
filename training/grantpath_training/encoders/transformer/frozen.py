"""A sentence encoder whose weights stay fixed while the network trains: each row is encoded once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from grantpath.encoders.transformer import TransformerEncoder
from grantpath.features.tokens import Texts
from grantpath.network.encoder import Encoded, EncoderModule, by_field
from grantpath.network.mixup import MixUp
from grantpath.proposals import FIELDS, KEYWORD_JOINER
from grantpath.scoring import like_lengths
from grantpath.taxonomy import Taxonomy
from grantpath_training.corpus import Corpus, indicators
from grantpath_training.encoders.base import Arrays, as_tensors
from grantpath_training.encoders.transformer.backbone import Backbone, Exportable
from grantpath_training.encoders.transformer.kernel import KernelScorer
from grantpath_training.encoders.transformer.loading import Pooling
from grantpath_training.encoders.transformer.pooling import pool
from grantpath_training.encoders.transformer.settings import HybridSettings
from grantpath_training.languages import is_chinese
from grantpath_training.run import Run

_PACE = 6  # these few weights have all rows for evidence, and may move that much faster
_SCORE_WEIGHT, _NAME_WEIGHT = 5.0, 0.1
# A code without examples has only its name. Such codes are taken to be about a tenth of all proposals.
_UNSEEN_NAME_WEIGHT, _UNSEEN_SHARE = 1.0, 0.1
_FEW_EXAMPLES = 5
# Sentences that a name is put in, so that it reads more like a proposal
_CHINESE_FRAMES = ("{}领域的研究", "本文研究了{0}的问题，提出了{0}的方法，并分析了结果。")
_ENGLISH_FRAMES = ("Research in {}.", "This project studies {0}. It develops new methods and theory in {0}.")


class FrozenModule(EncoderModule):
    """In training its tokens are each row's standardised vector and scores, and afterwards token states."""

    depth = 0
    gives_direct = True
    levels: Tensor
    is_seen: Tensor
    scarcity: Tensor
    unseen_bias: Tensor

    def __init__(self, scorer: KernelScorer, pooling: Pooling, corpus: Corpus) -> None:
        super().__init__()
        self.scorer, self.pooling, self.is_finished = scorer, pooling, False
        taxonomy = corpus.slots.taxonomy
        self.stops = len(corpus.slots) - len(taxonomy)
        self.score_weight = nn.Parameter(torch.full((taxonomy.depth,), _SCORE_WEIGHT / _PACE))
        self.name_weight = nn.Parameter(torch.full((taxonomy.depth,), _NAME_WEIGHT))
        self.scarce_name_weight = nn.Parameter(torch.tensor(_NAME_WEIGHT))
        counts = torch.tensor(corpus.slot_counts[: len(taxonomy)])
        crowding = float((counts == 0).sum() / (_UNSEEN_SHARE * (counts > 0).sum())) if counts.any() else 1
        # With no proposals at all, the names are most of what is known, and the n-grams count for less.
        self.unseen_name_weight = _UNSEEN_NAME_WEIGHT * (1 if counts.any() else 2)
        self.register_buffer("levels", torch.tensor(taxonomy.levels - 1))
        self.register_buffer("is_seen", (counts > 0).float())
        self.register_buffer("scarcity", _FEW_EXAMPLES / (counts + _FEW_EXAMPLES))
        self.register_buffer("unseen_bias", torch.tensor(-math.log(max(crowding, 1))))

    def forward(self, tokens: Tensor, fields: Tensor, weights: Tensor, mixup: MixUp | None = None) -> Encoded:
        present = by_field(fields, weights).sum(2).sign()
        if self.is_finished:
            vectors = self.scorer.standardised(pool(tokens, fields, weights, self.pooling))
            scores = self.scorer(vectors)
        else:
            if mixup and mixup.place == "word":
                tokens, present = mixup.blend(tokens), mixup.blend(present)
            vectors, scores = torch.split(tokens, [len(self.scorer.mean), len(self.levels)], 1)
        near = self.scorer.name_scores(vectors)
        name_weight = self.name_weight[self.levels] + self.scarce_name_weight * self.scarcity
        seen = (scores * self.score_weight[self.levels] * _PACE + near * name_weight) * self.is_seen
        unseen = (near * self.unseen_name_weight + self.unseen_bias) * (1 - self.is_seen)
        return Encoded(
            fields=[],  # given the vectors too, the upper layers learn the training rows by heart
            present=present,
            direct=pad(seen + unseen, (0, self.stops)),
            adjustable=pad(seen, (0, self.stops)),
        )


@dataclass
class Frozen(Exportable):
    """The network learns from each row's scores as they would be without that row."""

    module: FrozenModule
    vectors: Tensor  # of the training rows, standardised
    labels: sparse.csr_array
    leverage: Tensor
    is_tuned: bool
    trains_out_of_fold = True

    def training_inputs(self, texts: Sequence[Texts], rows: NDArray[np.int64]) -> Arrays:
        scorer = self.module.scorer
        vectors, leverage = self.vectors[rows], self.leverage[rows, None]
        targets = torch.from_numpy(self.labels[rows].toarray() - self._shares)
        scores = (scorer(vectors.to(scorer.mean.device)).cpu() - leverage * targets) / (1 - leverage)
        # A tuned encoder has learnt these rows, so the network is shown nothing, and dev weighs it.
        tokens = torch.cat([vectors, scores], 1).numpy() * np.float32(not self.is_tuned)
        has_text = np.array([list(map(bool, own)) for own in texts], np.float32)
        return tokens, np.tile(np.arange(len(FIELDS)), (len(rows), 1)), has_text

    def finish(self) -> None:
        self.module.is_finished = True

    def reopen(self) -> None:
        self.module.is_finished = False

    @cached_property
    def _shares(self) -> NDArray[np.float32]:
        return np.asarray(self.labels.mean(0), np.float32)


def frozen(
    served: TransformerEncoder,
    backbone: Backbone,
    pooling: Pooling,
    corpus: Corpus,
    run: Run[HybridSettings],
) -> Frozen:
    device = run.accelerator.device
    states_of = backbone.states if device.type == "cpu" else backbone.in_half_precision(device)

    def encode(texts: Sequence[Texts], what: str) -> Tensor:
        vectors = torch.empty(len(texts), backbone.width)
        with run.progress(f"Encoding {what}", len(texts)) as progress:
            for rows in like_lengths(texts):
                tokens = served.tokenize([texts[row] for row in rows])
                _, fields, weights = as_tensors(tokens, device)
                vectors[rows] = pool(torch.as_tensor(states_of(tokens)), fields, weights, pooling).cpu()
                progress.update(len(rows))
        return vectors

    taxonomy = corpus.slots.taxonomy
    vectors = encode(corpus.texts, "proposals")
    names = normalize(encode(name_texts(taxonomy), "names").view(len(taxonomy), -1, backbone.width).mean(1))
    scorer = KernelScorer(vectors, names, taxonomy)
    vectors = scorer.standardised(vectors)
    labels = indicators([taxonomy.label_set(ends) for ends in corpus.ends], len(taxonomy))
    leverage = scorer.fit(vectors, labels) if len(corpus) else torch.empty(0)
    # For evidence: where each node's proposals lie, and failing those its name.
    centres = normalize(torch.from_numpy(labels.T @ vectors.numpy()) + 2 * normalize(scorer.names))
    directions = (centres * scorer.spread.min() / scorer.spread).half().numpy()
    served = TransformerEncoder(served.lexicon, replace(served.subwords, evidence="token_states"), directions)
    module = FrozenModule(scorer, pooling, corpus)
    return Frozen(served, module, backbone, vectors, labels, leverage, run.settings.tune)


def name_texts(taxonomy: Taxonomy) -> list[Texts]:
    """Four texts for each node: its name with its keywords, in two sentences, and after its parent's."""
    frames = _CHINESE_FRAMES if is_chinese(taxonomy.names) else _ENGLISH_FRAMES
    texts: list[Texts] = []
    for node, path in zip(taxonomy.nodes, taxonomy.paths, strict=True):
        lineage = ", ".join(taxonomy.names[step] for step in path[-2:])
        titles = [node.name, *(frame.format(node.name) for frame in frames), lineage]
        texts += [(title, KEYWORD_JOINER.join(node.keywords), "", "") for title in titles]
    return texts
