"""The example corpus, and settings that train on it in seconds."""

from functools import cache

from grantpath.files.labelled import read_labelled
from grantpath.files.taxonomies import read_taxonomy
from grantpath.slots import Slots
from grantpath.taxonomy import Node, Taxonomy
from servers import ROOT

PROPOSALS, TAXONOMY = ROOT / "examples/proposals.csv", ROOT / "examples/taxonomy.csv"
SMALL = {
    "fast": {"min_steps": 30},
    "tipin": {"width": 32, "heads": 2, "layers": 1, "min_steps": 80, "batch_size": 24, "learning_rate": 8e-3},
    "pretrained": {"min_steps": 120, "encoder_learning_rate": 3e-3, "max_tokens": 48, "width": 8},
}


@cache
def examples():
    taxonomy = read_taxonomy(TAXONOMY)
    return taxonomy, read_labelled(PROPOSALS, taxonomy)


def example_corpus():
    from grantpath_training.corpus import Corpus

    taxonomy, rows = examples()
    return Corpus(Slots(taxonomy), 1, [proposal.texts for proposal in rows.proposals], rows.ends)


def tree(*codes):
    """A taxonomy in which a code's parent is the code without its last character."""
    return Taxonomy(Node(code, f"name of {code}", code[:-1] or None) for code in codes)


def save_tiny_encoder(folder):
    """A two-layer BERT with random weights, whose vocabulary is the examples' characters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = sorted(
        {c for proposal in examples()[1].proposals for text in proposal.texts for c in text.lower()}
    )
    vocabulary = {
        token: n for n, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters])
    }
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    return str(folder)


def tiny_settings(folder, recipe, **changes):
    from grantpath_training.settings import settings_from

    if recipe == "pretrained":
        changes["encoder"] = save_tiny_encoder(folder / "encoder")
    return settings_from(recipe=recipe, **SMALL[recipe] | changes)


def train_tiny(out, recipe="fast", **changes):
    from grantpath_training.pipeline import train

    train(*examples(), None, tiny_settings(out.parent, recipe, **changes), out)
    return out
