"""The recipe `hybrid`, on a tiny encoder with random weights."""

import json

import numpy as np
import pytest
import torch
from scipy import sparse

from grantpath import InputError, Predictor
from grantpath.bundle import Bundle
from grantpath.files.labelled import Labelled
from grantpath.runtime import Runtime
from grantpath.slots import Slots
from grantpath.taxonomy import Node, Taxonomy
from grantpath_training import pipeline
from grantpath_training.corpus import Corpus
from grantpath_training.encoders.transformer.kernel import KernelScorer
from grantpath_training.encoders.transformer.loading import load_pretrained
from grantpath_training.encoders.transformer.training import default_encoder, prepare
from grantpath_training.run import Run
from grantpath_training.settings import settings_from
from servers import example_proposals
from tiny import example_corpus, examples, held_out_examples, save_tiny_encoder, tiny_settings, tree

NO_PROPOSALS = Labelled([], [], [])


def test_from_the_code_list_alone_it_ranks_codes_and_claims_nothing(tmp_path):
    settings = settings_from(recipe="hybrid", encoder=save_tiny_encoder(tmp_path / "encoder"))
    pipeline.train(examples()[0], NO_PROPOSALS, None, settings, tmp_path / "model", "cpu")
    predictor, titles = Predictor(tmp_path / "model"), held_out_examples()
    answers = predictor.predict_many(
        {"title": title, "declared_codes": [code], "explain": True} for title, code in titles.items()
    )
    assert sum(a["paths"][0]["code"] == code for a, code in zip(answers, titles.values(), strict=True)) >= 10
    assert all(answer["needs_review"] and answer["paths"][0]["evidence"] for answer in answers)
    assert {answer["declared"][0]["verdict"] for answer in answers} == {"cannot_judge"}
    assert all(answer["needs_review"] for answer in predictor.predict_many({"title": t} for t in titles))
    assert (predictor.card["calibrated"], predictor.card["dev_scores"]) == (False, None)
    with pytest.raises(InputError, match="had no dev set"):
        Predictor(tmp_path / "model", flag_rate=0.1)


def test_other_recipes_need_proposals(tmp_path):
    with pytest.raises(InputError, match="--recipe hybrid can start from the code list"):
        pipeline.train(examples()[0], NO_PROPOSALS, None, settings_from(), tmp_path / "model", "cpu")


def test_an_answer_in_int8_is_the_same_in_any_batch(trained):
    predictor, proposals = Predictor(trained("hybrid"), device="cpu"), example_proposals()[:20]
    assert b"DynamicQuantizeMatMul" in Bundle.read(trained("hybrid")).files["model.int8.onnx"]
    assert predictor.predict_many(proposals) == list(map(predictor.predict, proposals))


def test_the_states_that_a_gpu_trains_on_are_those_that_a_cpu_serves(tmp_path):
    corpus, run = example_corpus(), Run.start(tiny_settings(tmp_path, "hybrid"), tmp_path / "saved", "cpu")
    encoder = prepare(corpus, run)
    tokens = encoder.served.tokenize([("水稻", "", "", ""), *corpus.texts[:3]])
    half = encoder.backbone.in_half_precision(torch.device("cpu"))(tokens).numpy()
    is_token = tokens.weights > 0
    assert not is_token.all()
    np.testing.assert_allclose(half[is_token], encoder.backbone.states(tokens)[is_token], atol=0.05)


def test_evidence_takes_three_runs_of_the_graph(trained, monkeypatch):
    predictor, runs = Predictor(trained("hybrid"), device="cpu"), []
    run = Runtime.__call__
    monkeypatch.setattr(Runtime, "__call__", lambda *arguments: runs.append(1) or run(*arguments))
    assert predictor.predict(example_proposals()[0] | {"explain": True})["paths"][0]["evidence"]
    assert len(runs) <= 3


def test_tuning_makes_the_encoder_tell_the_codes_apart(tmp_path):
    corpus = example_corpus()
    same_code = np.equal.outer(*[[ends[0] for ends in corpus.ends]] * 2)

    def separation(**changes):
        settings = settings_from(
            recipe="hybrid",
            encoder=save_tiny_encoder(tmp_path / "encoder"),
            max_steps=1,
            max_tokens=48,
            **changes,
        )
        _, (encoder, _) = pipeline.fit(corpus, Run.start(settings, tmp_path / "checkpoint", "cpu"))
        near = (encoder.vectors @ encoder.vectors.T).numpy()
        return near[same_code].mean() - near[~same_code].mean()

    assert (
        separation(tune=True, tuning={"min_steps": 40, "encoder_learning_rate": 5e-3}) > separation() + 0.15
    )
    with pytest.raises(InputError, match="without tune = true"):
        tiny_settings(tmp_path, "hybrid", tuning={"epochs": 1})


def test_leverage_gives_the_score_of_a_fit_without_the_row():
    torch.manual_seed(0)
    vectors, labels = torch.randn(60, 8), np.eye(3, dtype=np.float32)[np.arange(60) % 3]
    scorer = KernelScorer(vectors, torch.randn(3, 8), tree("A", "B", "C"))
    vectors = scorer.standardised(vectors)
    leverage = scorer.fit(vectors, sparse.csr_array(labels))[0]
    left_out = (scorer(vectors[:1])[0] - leverage * torch.tensor(labels[0] - 1 / 3)) / (1 - leverage)
    scorer.fit(vectors[1:], sparse.csr_array(labels[1:]))
    torch.testing.assert_close(left_out, scorer(vectors[:1])[0], atol=0.02, rtol=0)


def test_an_encoder_brings_its_own_pooling_and_prefix(tmp_path):
    folder = tmp_path / "encoder"
    plain = load_pretrained(save_tiny_encoder(folder), 64)
    assert (plain.pooling, plain.subwords.prefix) == ("mean", "")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    (folder / "config_sentence_transformers.json").write_text(
        json.dumps({"prompts": {"classification": "分类："}})
    )
    own = load_pretrained(str(folder), 64)
    assert (own.pooling, own.subwords.prefix) == ("cls", "分类：")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_pretrained(str(tmp_path), 64)


@pytest.mark.parametrize(
    ("text", "rows", "encoder"),
    [
        ("基于 CRISPR 的水稻育种", 9, "bert-base-chinese"),
        ("基于 CRISPR 的水稻育种", 0, "multilingual"),
        ("The ecology of coral reefs and their fishes", 9, "all-mpnet"),
        ("Marine Biology and Ecology", 0, "all-mpnet"),
        ("Die Ökologie der Korallenriffe und ihrer Fische", 9, "multilingual"),
        ("サンゴ礁の生態に関する研究", 9, "multilingual"),
    ],
)
def test_the_default_encoder_follows_the_language(text, rows, encoder):
    slots = Slots(Taxonomy([Node("A", text), Node("B", text)]))
    assert encoder in default_encoder(Corpus(slots, 1, [(text, "", "", "")] * rows, [[0]] * rows))
