"""Every recipe trains, exports and serves through the same contract."""

import pytest
import torch

from grantpath import Predictor
from grantpath_training.checkpoints import Checkpoint
from grantpath_training.lexicons import learn_lexicon
from grantpath_training.loop import Trainer, start_accelerator
from grantpath_training.pipeline import build_network
from servers import example_proposals, running_server
from tiny import example_corpus, examples, tiny_settings


def test_it_learns_and_answers_alike_over_http(bundle_folder):
    predictor, proposals = Predictor(bundle_folder), example_proposals()
    answers = predictor.predict_many(proposals)
    taxonomy, rows = examples()
    right = [
        taxonomy.index[a["paths"][0]["code"]] in ends
        for a, ends in zip(answers, rows.ends, strict=True)
        if a["paths"]
    ]
    assert sum(right) > len(proposals) / 3  # guessing gets about a tenth
    assert predictor.card["largest_difference_from_pytorch"] < 1e-4
    with running_server("--model", str(bundle_folder)) as server:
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


def test_a_bundle_holds_no_proposal_and_no_pickle(bundle_folder):
    abstract = examples()[1].proposals[0].abstract
    for path in bundle_folder.iterdir():
        assert path.suffix in (".json", ".md", ".onnx", ".npz", ".npy")
        assert abstract[:12].encode() not in path.read_bytes()


def fit(folder, settings, *, stop_after=None):
    corpus, steps = example_corpus(), []
    filling, network = build_network(corpus, learn_lexicon(corpus, settings), settings, quiet=True)

    def inputs(*batch):
        if len(steps) == stop_after:
            raise KeyboardInterrupt
        steps.append(batch)
        return filling.training_inputs(*batch)

    Trainer(network, inputs, corpus, settings, start_accelerator()).fit(
        Checkpoint(folder / "saved", corpus, settings, 1)
    )
    return torch.cat([parameter.detach().flatten() for parameter in network.parameters()]), len(steps)


SWITCHES = [
    {"tail_prior": True, "tail_gate": 0},
    {"balanced_softmax": True},
    {"fgm": True},
    {"interpolation": "word"},
    {"interpolation": "document"},
]
NEURAL_SWITCHES = [{"interpolation": "cutmix"}, {"interpolation": "manifold"}]
ALL_OFF = {
    "tail_prior": False,
    "balanced_softmax": False,
    "fgm": False,
    "interpolation": "none",
    "max_steps": 3,
}


@pytest.mark.parametrize("recipe", ["fast", "tipin", "pretrained"])
def test_every_switch_changes_the_training_of_every_recipe(tmp_path, recipe):
    switches = [{}, *SWITCHES, *(NEURAL_SWITCHES if recipe != "fast" else [])]
    fitted = [fit(tmp_path, tiny_settings(tmp_path, recipe, **ALL_OFF | switch))[0] for switch in switches]
    assert all(weights.isfinite().all() for weights in fitted)
    assert len({weights.numpy().tobytes() for weights in fitted}) == len(switches)


def test_a_resumed_run_gives_the_model_of_an_unbroken_one(tmp_path):
    settings = tiny_settings(tmp_path, "tipin", max_steps=8, checkpoint_minutes=0, flat_head=True)
    unbroken, _ = fit(tmp_path, settings)
    (tmp_path / "saved").unlink()
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path, settings, stop_after=5)
    resumed, steps = fit(tmp_path, settings)
    assert steps == 3
    assert torch.equal(resumed, unbroken)


def test_word_vectors_and_a_dictionary_come_from_files(tmp_path):
    (tmp_path / "vectors.txt").write_text("2 3\n研究 1 0 0\n超罕见术语 0 1 0\n", "utf-8")
    (tmp_path / "terms.txt").write_text("超罕见术语 5 n\n", "utf-8-sig")
    settings = tiny_settings(
        tmp_path, "tipin", word_vectors=tmp_path / "vectors.txt", dictionary=tmp_path / "terms.txt"
    )
    filling, _ = build_network(example_corpus(), None, settings, quiet=True)
    word = filling.featurizer([("超罕见术语", "", "", "")]).ids[0, 0]
    assert word > 0
    assert filling.encoder.embedding[word].sign().tolist() == [-1, 1, 0]
