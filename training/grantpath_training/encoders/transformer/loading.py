"""Loads a pretrained model, with the pooling and prefix that its makers publish."""

import json
import logging
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import torch

from grantpath.encoders.transformer import Subwords
from grantpath.errors import InputError

Pooling = Literal["mean", "cls"]
_PROMPTS = ("classification", "Classification", "clustering", "Clustering", "document", "passage")


class Pretrained(NamedTuple):
    model: Any
    subwords: Subwords
    pooling: Pooling


def load_pretrained(name: str, max_tokens: int) -> Pretrained:
    from transformers import AutoModel, AutoTokenizer

    # It would list the weights of the pretraining heads as unexpected.
    logging.getLogger("transformers").setLevel(logging.ERROR)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        model, loading = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"the encoder {name} cannot be loaded: {cause}") from None
    if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise InputError(f"the encoder {name} cannot be used: its files lack {missing[0]}")
    if (
        model.config.is_encoder_decoder
        or tokenizer.pad_token_id is None
        or len(tokenizer("")["input_ids"]) != 2
    ):
        raise InputError(f"the encoder {name} cannot be used: it is not a BERT-like model")
    # RoBERTa and its kin keep two positions for themselves.
    max_tokens = min(max_tokens, model.config.max_position_embeddings - 2)
    subwords = Subwords(
        tokenizer.backend_tokenizer.to_str(), max_tokens, tokenizer.pad_token_id, _prefix(name)
    )
    return Pretrained(model, subwords, _pooling(name))


def _published(name: str, file: str) -> dict[str, Any]:
    """One of sentence-transformers' files; a plain language model has none."""
    from transformers.utils.hub import cached_file

    try:
        path = cached_file(name, file)
    except OSError:
        return {}
    published: dict[str, Any] = json.loads(Path(str(path)).read_bytes())
    return published


def _pooling(name: str) -> Pooling:
    published = _published(name, "1_Pooling/config.json")
    return (
        "cls" if published.get("pooling_mode_cls_token") or published.get("pooling_mode") == "cls" else "mean"
    )


def _prefix(name: str) -> str:
    published = _published(name, "config_sentence_transformers.json")
    prompts: dict[str, str] = published.get("prompts") or {}
    for key in (published.get("default_prompt_name"), *_PROMPTS):
        if key and prompts.get(key):
            return prompts[key]
    # E5 states its prefix only in prose, and wants this one on both sides of a comparison.
    return "query: " if re.search(r"(^|[/\\_-])e5-(small|base|large)", name.lower()) else ""
