"""Every recipe trains, exports and serves through the same contract."""

import io
import zipfile

import numpy as np
import pytest
import torch

from grantpath import InputError, Predictor
from grantpath_training import pipeline
from grantpath_training.encoders.base import as_tensors, prepare_encoder
from grantpath_training.loop import Trainer
from grantpath_training.run import Run
from servers import example_proposals, running_server
from tiny import example_corpus, examples, held_out_examples, tiny_settings

# Of twelve new titles. Guessing gets one; the neural recipes start from nothing, on 112 rows.
LEAST_RIGHT = {"fast": 12, "hybrid": 12, "tipin": 8, "pretrained": 8}


def test_it_learns_and_answers_alike_over_http(bundle_folder):
    predictor, proposals = Predictor(bundle_folder, device="cpu"), example_proposals()
    taxonomy, rows = examples()
    answers = predictor.predict_many(proposals)
    firsts = [taxonomy.index[answer["paths"][0]["code"]] for answer in answers]
    assert np.mean([first in ends for first, ends in zip(firsts, rows.ends, strict=True)]) > 0.85
    new = held_out_examples()
    right = [predictor.predict({"title": title})["paths"][0]["code"] == code for title, code in new.items()]
    assert sum(right) >= LEAST_RIGHT[bundle_folder.name]
    assert predictor.card["largest_difference_from_pytorch"] < 1e-4
    with running_server("--model", bundle_folder, "--device", "cpu") as server:
        assert server.client.post("/infer", json=proposals[3]).json() == predictor.predict(proposals[3])
        assert server.client.get("/model").json()["recipe"] == bundle_folder.name


def test_evidence_points_at_whole_words(bundle_folder):
    predictor = Predictor(bundle_folder)
    proposal = predictor.check(example_proposals()[0] | {"explain": True})
    texts = dict(zip(("title", "keywords", "abstract", "research_field"), proposal.texts, strict=True))
    evidence = predictor.predict(proposal)["paths"][0]["evidence"]
    assert evidence and any(len(found["word"]) > 1 for found in evidence)
    for found in evidence:
        assert texts[found["field"]][found["start"] : found["end"]] == found["word"]
        assert 0 < found["weight"] <= 1


def phrases_found(content):
    """The phrases of the training abstracts that a file holds, compressed or not, in any encoding."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    phrases = [proposal.abstract[4:14] for proposal in examples()[1].proposals[::10] if proposal.abstract]
    encodings = ("utf-8", "utf-16-le", "utf-32-le", "unicode-escape")
    return [phrase for phrase in phrases if any(phrase.encode(name) in content for name in encodings)]


def test_the_search_for_leaked_text_sees_into_compressed_arrays():
    np.savez_compressed(leaky := io.BytesIO(), texts=[examples()[1].proposals[0].abstract])
    assert len(phrases_found(leaky.getvalue())) == 1


def test_a_bundle_holds_no_proposal_and_no_pickle(bundle_folder):
    for path in bundle_folder.iterdir():
        assert path.suffix in (".json", ".md", ".onnx", ".npz", ".npy")
        assert phrases_found(path.read_bytes()) == []


def test_a_resumed_run_gives_the_model_of_an_unbroken_one(tmp_path, monkeypatch):
    settings = tiny_settings(tmp_path, "tipin", max_steps=8, checkpoint_minutes=0, flat_head=True)
    steps, step = [], Trainer._step

    def counted(*arguments):
        steps.append(arguments)
        if len(steps) == 8 + 6:
            raise KeyboardInterrupt
        return step(*arguments)

    def weights(folder):
        network, _ = pipeline.fit(example_corpus(), Run.start(settings, tmp_path / folder, "cpu"))
        return torch.nn.utils.parameters_to_vector(network.parameters())

    monkeypatch.setattr(Trainer, "_step", counted)
    unbroken = weights("unbroken")
    with pytest.raises(KeyboardInterrupt):
        weights("broken")
    assert torch.equal(weights("broken"), unbroken)
    assert len(steps) == 8 + 6 + 3

    [saved] = (tmp_path / "broken").glob("*/optimizer.bin")
    saved.write_bytes(saved.read_bytes()[:500])
    with pytest.raises(InputError, match="is damaged: delete it"):
        weights("broken")


def test_word_vectors_and_a_dictionary_come_from_files(tmp_path):
    (tmp_path / "vectors.txt").write_text("2 3\n研究 1 0 0\n超罕见术语 0 1 0\n", "utf-8")
    (tmp_path / "terms.txt").write_text("超罕见术语 5 n\n", "utf-8-sig")
    settings = tiny_settings(
        tmp_path, "tipin", word_vectors=tmp_path / "vectors.txt", dictionary=tmp_path / "terms.txt"
    )
    encoder = prepare_encoder("words", example_corpus(), Run.start(settings, tmp_path, "cpu"))
    word = encoder.inputs([("超罕见术语", "", "", "")]).ids[0, 0]
    assert word > 0
    assert encoder.module.embeddings()[0][word].sign().tolist() == [-1, 1, 0]


@pytest.mark.parametrize("recipe", ["fast", "tipin", "pretrained"])
def test_under_half_precision_strong_logits_stay_finite(tmp_path, recipe):
    corpus, settings = example_corpus(), tiny_settings(tmp_path, recipe, max_steps=1)
    network, encoders = pipeline.fit(corpus, Run.start(settings, tmp_path / "checkpoint", "cpu"))
    rows = np.arange(8)
    inputs = [as_tensors(own.training_inputs(corpus.texts[:8], rows)) for own in encoders]
    network.flag.register_forward_pre_hook(lambda _, given: (given[0], given[1] + 12, given[2]))
    with torch.autocast("cpu", torch.float16):
        logits = network(inputs)
    assert logits.slots.dtype == logits.flag.dtype == torch.float32
    assert logits.slots.isfinite().all() and logits.flag.isfinite().all()
