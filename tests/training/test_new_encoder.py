"""A new encoder is one file on each side, and no edit elsewhere."""

from grantpath import Predictor, encoders
from grantpath_training import encoders as trainable_encoders
from grantpath_training.pipeline import train
from grantpath_training.settings import settings_from
from tiny import examples, held_out_examples

SERVING = """
import numpy as np
from grantpath.encoders.base import Encoder, Reading
from grantpath.features.tokens import Tokens

class Characters(Encoder):
    name = "characters"
    load = classmethod(lambda cls, files: cls())

    def files(self):
        return {}

    def read(self, proposals):
        texts = ["".join(own) for own in proposals]
        tokens = Tokens.blank(len(texts), max(map(len, texts)))
        for row, text in enumerate(texts):
            tokens.ids[row, : len(text)] = [ord(character) % 9973 for character in text]
            tokens.weights[row, : len(text)] = 1 / max(len(text), 1)
        return Reading(tokens, np.ones(len(texts)), np.array(list(map(len, texts)), float))
"""
TRAINING = """
import torch
from grantpath.encoders.characters import Characters
from grantpath.network.encoder import Encoded, EncoderModule, by_field
from grantpath_training.encoders.base import TrainableEncoder
from grantpath_training.recipe import TrainingSettings

class Settings(TrainingSettings):
    recipe, encoders = "letters", ("characters",)
    spread: float = 0.01

class Bag(EncoderModule):
    def __init__(self, settings):
        super().__init__()
        self.table = torch.nn.Parameter(torch.randn(9973, settings.width) * settings.spread)

    def forward(self, tokens, fields, weights, mixup=None):
        members = by_field(fields, weights)
        return Encoded([members @ torch.nn.functional.embedding(tokens, self.table) * 5], members.sum(2))

def prepare(corpus, run):
    return TrainableEncoder(Characters(), Bag(run.settings))
"""


def test_it_trains_exports_and_explains(tmp_path, monkeypatch):
    for package, source in ((encoders, SERVING), (trainable_encoders, TRAINING)):
        (folder := tmp_path / package.__name__).mkdir()
        (folder / "characters.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    settings = settings_from(recipe="letters", min_steps=100, learning_rate=0.02, interpolation="none")
    train(*examples(), None, settings, tmp_path / "model", "cpu")
    titles = held_out_examples()
    answers = Predictor(tmp_path / "model").predict_many(
        {"title": title, "explain": True} for title in titles
    )
    assert sum(a["paths"][0]["code"] == code for a, code in zip(answers, titles.values(), strict=True)) >= 9
    assert all(answer["paths"][0]["evidence"] for answer in answers)
