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
    "hybrid": {"min_steps": 30, "max_tokens": 48},
    "tipin": {
        "width": 32,
        "heads": 2,
        "layers": 1,
        "min_steps": 150,
        "batch_size": 24,
        "learning_rate": 8e-3,
    },
    "pretrained": {
        "min_steps": 250,
        "encoder_learning_rate": 8e-3,
        "learning_rate": 8e-3,
        "max_tokens": 48,
        "width": 8,
    },
}


@cache
def examples():
    taxonomy = read_taxonomy(TAXONOMY)
    return taxonomy, read_labelled(PROPOSALS, taxonomy)


def held_out_examples():
    """Model-written titles that are not among the examples, with their codes."""
    return {
        "染色体结构变异与表观遗传修饰": "A01",
        "草地群落的生物多样性与碳循环": "A02",
        "小麦抗倒伏育种与栽培产量": "A03",
        "钠电池电极与电解质的界面": "B01",
        "跨海桥梁混凝土墩的抗震": "B02",
        "高速机床轴承与加工精度": "B03",
        "图像识别神经网络的深度学习方法": "C01",
        "卫星无线通信的天线与信道": "C02",
        "软件漏洞与入侵检测中的隐私保护": "C03",
        "胃癌转移与肿瘤免疫治疗": "D01",
        "心力衰竭患者的心肌与血压": "D02",
        "癫痫患者的神经元与认知障碍": "D03",
    }


def example_corpus():
    from grantpath_training.corpus import Corpus

    taxonomy, rows = examples()
    return Corpus(Slots(taxonomy), 1, [proposal.texts for proposal in rows.proposals], rows.ends)


def tree(*codes):
    """A taxonomy in which a code's parent is the code without its last character."""
    return Taxonomy(Node(code, f"name of {code}", code[:-1] or None) for code in codes)


def save_tiny_encoder(folder, width=32, layers=1, heads=2, inner=None):
    """A BERT with random weights, whose vocabulary is the examples' characters."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    texts = [
        *(text for proposal in examples()[1].proposals for text in proposal.texts),
        TAXONOMY.read_text("utf-8"),
    ]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(texts).lower()))]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "intermediate_size": inner or width, "num_hidden_layers": layers}
    BertModel(BertConfig(vocab_size=len(tokens), num_attention_heads=heads, **sizes)).save_pretrained(folder)
    return str(folder)


def tiny_settings(folder, recipe, **changes):
    from grantpath_training.settings import settings_from

    if recipe in ("pretrained", "hybrid"):  # only a wide one gets int8 layers
        changes["encoder"] = save_tiny_encoder(folder / "encoder", width=256 if recipe == "hybrid" else 32)
    return settings_from(recipe=recipe, **SMALL[recipe] | changes)


def train_tiny(out, recipe="fast", **changes):
    from grantpath_training.pipeline import train

    train(*examples(), None, tiny_settings(out.parent, recipe, **changes), out, "cpu")
    return out
