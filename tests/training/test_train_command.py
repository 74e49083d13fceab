"""`grantpath train`, as a user runs it."""

import subprocess
import sys

import numpy as np
import onnx
import pytest

from grantpath import BundleError, InputError, Predictor
from grantpath.bundle import Bundle
from grantpath_training import export
from grantpath_training.operating_points import review_threshold
from grantpath_training.settings import settings_from
from grantpath_training.splitting import split_off_dev, without_copies_of
from servers import GRANTPATH, example_proposals
from tiny import PROPOSALS, SMALL, TAXONOMY, example_corpus, examples, train_tiny


def train(folder, *options, file=PROPOSALS, taxonomy=TAXONOMY, launcher=(GRANTPATH,)):
    (folder / "small.toml").write_text(f"min_steps = {SMALL['fast']['min_steps']}")
    command = [
        *launcher,
        "train",
        file,
        "--taxonomy",
        taxonomy,
        "--out",
        "fast",
        "--config",
        "small.toml",
        "--device=cpu",  # only there are sums taken in the same order each time
        *options,
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_the_same_seed_gives_the_same_bundle(tmp_path, trained):
    done = train(tmp_path)
    assert done.returncode == 0, done.stderr
    assert "ONNX matches PyTorch" in done.stderr
    assert "the second likeliest discipline" in done.stdout
    assert "--recipe hybrid may well be more accurate" in done.stderr
    assert Bundle.read(tmp_path / "fast") == Bundle.read(trained("fast"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fast", "small.toml"]


def test_faults_are_listed_before_any_training(tmp_path):
    good = examples()[0].codes[-1]
    (tmp_path / "bad.csv").write_text(f"id,title,codes\n1,甲,{good}\n2,乙,Z99\n3,,{good}\n", "utf-8")
    done = train(tmp_path, file="bad.csv")
    assert done.returncode == 2
    assert "row 3: unknown code Z99" in done.stderr
    assert "row 4" in done.stderr
    assert "Traceback" not in done.stderr and not (tmp_path / "fast").exists()


def test_two_processes_train_on_a_revised_taxonomy(tmp_path):
    old = examples()[0].nodes[-1]
    revised = TAXONOMY.read_text("utf-8-sig").replace(f"\n{old.code},", "\nNEW1,").rstrip()
    (tmp_path / "revised.csv").write_text(
        f"{revised}\nNEW2,敦煌壁画修复,{old.parent},石窟；颜料；壁画病害\n", "utf-8"
    )
    (tmp_path / "moves.csv").write_text(f"old,new\n{old.code},NEW1\n")
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    launcher = [
        *torchrun,
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        "--no-python",
        GRANTPATH,
    ]
    done = train(tmp_path, "--code-map", "moves.csv", taxonomy="revised.csv", launcher=launcher)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote fast-") == 1
    assert "2 processes" in done.stderr
    predictor = Predictor(tmp_path / "fast")
    assert predictor.card["examples_per_code"]["NEW1"] > 0
    assert predictor.card["codes_without_examples"] == ["NEW2"]
    assert predictor.predict({"title": "敦煌石窟壁画病害与颜料修复研究"})["paths"][0]["code"] == "NEW2"
    assert all(answer["paths"] for answer in predictor.predict_many(example_proposals()))


def test_a_graph_that_differs_is_not_saved_and_the_old_bundle_stays(tmp_path, monkeypatch, trained):
    old = Bundle.read(trained("fast"))
    old.write(tmp_path / "model")
    monkeypatch.setattr(export, "to_onnx", lambda *_: onnx.load_from_string(old.files["model.onnx"]))
    with pytest.raises(BundleError, match="differs from the network"):
        train_tiny(tmp_path / "model", max_steps=2)
    assert Bundle.read(tmp_path / "model") == old


def test_settings_come_from_the_recipe_then_the_file_then_the_flags(tmp_path):
    (file := tmp_path / "settings.toml").write_text('recipe = "tipin"\nepochs = 4\nseed = 1')
    settings = settings_from(file, seed=2, epochs=None)
    assert (settings.interpolation, settings.epochs, settings.seed) == ("word", 4, 2)
    file.write_text("epoch = 4")
    with pytest.raises(InputError, match="epoch: Extra inputs"):
        settings_from(file)


def test_a_recipe_takes_its_documented_keys_and_refuses_those_of_another():
    settings = settings_from(rarity_power=1, exceptions=4)
    assert (settings.idf_power, settings.residuals) == (1, 4)
    with pytest.raises(InputError, match="layers: it is a setting of tipin, not of fast"):
        settings_from(layers=3)


def retyped(corpus):
    texts = [
        [title + "。", keywords, abstract and abstract + "（续）", field]
        for title, keywords, abstract, field in corpus.texts
    ]
    return corpus.like(texts, corpus.ends)


def test_the_dev_split_keeps_near_copies_together_and_an_example_of_each_code():
    corpus = example_corpus()
    twice = corpus.like(corpus.texts + retyped(corpus).texts, corpus.ends * 2)
    kept, dev = split_off_dev(twice, settings_from())
    assert len(dev) == 2 * (len(corpus) // 10)
    assert not {texts[0].rstrip("。") for texts in kept.texts} & {
        texts[0].rstrip("。") for texts in dev.texts
    }
    assert {ends[0] for ends in kept.ends} == {ends[0] for ends in corpus.ends}


def test_near_copies_of_training_rows_are_dropped_from_a_given_dev_set():
    corpus = example_corpus()
    dev = retyped(corpus.take(range(90, 110)))
    assert without_copies_of(corpus.take(range(100)), dev).texts == dev.texts[10:]
    with pytest.raises(InputError, match="20 of the 20 dev proposals are also in training"):
        without_copies_of(corpus, dev)


def test_thresholds_on_calibrated_chances():
    rng = np.random.default_rng(0)
    chances = rng.random(50_000)
    truth = rng.random(50_000) < chances
    # Those above t are right (1 + t) / 2 of the time.
    assert review_threshold(chances, truth) == pytest.approx(0.8, abs=0.01)
