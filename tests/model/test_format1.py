"""Bundles that release 0.1.0 trained on the examples, with the answers that it gave."""

import json
from pathlib import Path

import pytest

from grantpath import InputError, Predictor

FOLDER = Path(__file__).with_name("format1")
RECORDED = json.loads((FOLDER / "answers.json").read_text("utf-8"))


def chances(paths):
    return [(step["code"], step["probability"]) for path in paths for step in (path, *path["levels"])]


@pytest.mark.parametrize("recipe", RECORDED["answers"])
def test_it_opens_with_the_same_answers(recipe):
    predictor = Predictor(FOLDER / recipe, device="cpu")
    for proposal, then in zip(RECORDED["proposals"], RECORDED["answers"][recipe], strict=True):
        now = predictor.predict(proposal | {"explain": True})
        for kept in ("model", "interdisciplinary", "declared"):
            assert now[kept] == then[kept]
        assert now["interdisciplinary_probability"] == pytest.approx(
            then["interdisciplinary_probability"], abs=2e-4
        )
        for part in ("paths", "alternatives"):
            expected = [(code, pytest.approx(chance, abs=2e-4)) for code, chance in chances(then[part])]
            assert chances(now[part]) == expected
        assert now["paths"][0]["evidence"]


def test_its_card_says_what_it_has_seen():
    predictor = Predictor(FOLDER / "fast")
    assert sum(predictor.examples[:4]) >= predictor.card["train_rows"] == 112
    with pytest.raises(InputError, match=r"never measured.*--flag-rate"):
        Predictor(FOLDER / "fast", flag_recall=0.5)
