"""The part that times `hybrid` and `pretrained` beside other ways to run the same encoder, on one core.

The peers only encode, and are given the same text and the same limit on its tokens.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from benchmarks.speed.bench import Bench, unlabelled
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import write_proposals
from benchmarks.speed.training import train
from grantpath import Predictor, Proposal
from grantpath_training.encoders.transformer.training import CHINESE_ENCODER, ENGLISH_ENCODER

CASES = [("hybrid", "csl"), ("hybrid", "ukri"), ("pretrained", "csl")]
_TRAINING_ROWS, _TIMED_ROWS = 200, 32


def encoders(bench: Bench) -> Iterator[Figure]:
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    for recipe, corpus in CASES:
        predictor = Predictor(_briefly_trained(bench, recipe, corpus), device="cpu", threads=1)
        settings = predictor.card["settings"]
        proposals = unlabelled(bench.rows(corpus, "test")[:_TIMED_ROWS])
        texts = [". ".join(filter(None, Proposal(**own).texts)) for own in proposals]
        peer = SentenceTransformer(settings["encoder"], device="cpu")
        peer.max_seq_length = settings["max_tokens"]
        peers = {"sentence-transformers": peer.encode, "plain ONNX": _plain_export(bench, peer)}
        for size, manner in ((1, "alone"), (_TIMED_ROWS, "in a batch")):
            ours = f"`{recipe}`"
            case = f"{settings['encoder'].rpartition('/')[2]}, {manner}"
            yield Figure(f"{ours}, {case}", _milliseconds(predictor.predict_many, proposals, size), "ms")
            for name, encode in peers.items():
                yield Figure(name, _milliseconds(encode, texts, size), "ms", [f"{ours}, {case}"])


def _briefly_trained(bench: Bench, recipe: str, corpus: str) -> Path:
    """A few rows and one step: training hardly changes what an answer costs."""
    file = write_proposals(bench.rows(corpus, "train")[:_TRAINING_ROWS], bench.path("inputs", "few.parquet"))
    config = bench.path("inputs", "brief.toml")
    config.write_text("max_steps = 1\nbatch_size = 2\n")
    encoder = CHINESE_ENCODER if corpus == "csl" else ENGLISH_ENCODER
    train(
        bench,
        name := f"{recipe}-{corpus}",
        file,
        corpus,
        "--recipe",
        recipe,
        "--encoder",
        encoder,
        "--config",
        config,
    )
    return bench.path("bundles", name)


def _plain_export(bench: Bench, peer: Any) -> Callable[[list[str]], object]:
    """torch.onnx.export in single precision, with ONNX Runtime's default optimisations."""
    tokenize = partial(peer.tokenizer, padding=True, truncation=True, max_length=peer.max_seq_length)
    names, file = ("input_ids", "attention_mask"), bench.path("inputs", "plain.onnx")
    example = tokenize(["one", "one and two"], return_tensors="pt")
    torch.onnx.export(
        peer[0].auto_model.eval(),
        (),
        file,
        kwargs={name: example[name] for name in names},
        dynamic_shapes={name: {0: "rows", 1: "tokens"} for name in names},
        verbose=False,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def encode(texts: list[str]) -> object:
        tokens = tokenize(texts)
        return session.run(None, {name: np.array(tokens[name]) for name in names})

    return encode


def _milliseconds(run: Callable[[Any], object], items: Sequence[object], size: int) -> float:
    run(items[:2])
    started = time.perf_counter()
    for start in range(0, len(items), size):
        run(items[start : start + size])
    return 1000 * (time.perf_counter() - started) / len(items)
