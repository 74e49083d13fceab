from dataclasses import replace
from pathlib import Path

import orjson
import pytest

from grantpath import BundleError, Predictor
from grantpath.bundle import STARTERS, Bundle
from grantpath.layout import Graph, Layout

LAYOUT = Layout(encoders=["ngrams"], graphs={"cpu": Graph(file="a")})
OLD, NEW = Bundle("old", {"a": b"1", "b": b"2"}, LAYOUT), Bundle("new", {"a": b"3"}, LAYOUT)


def test_a_bundle_replaces_an_earlier_one_and_leaves_nothing_else(tmp_path):
    OLD.write(tmp_path / "model")
    NEW.write(tmp_path / "model")
    assert Bundle.read(tmp_path / "model") == NEW
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "manifest.json", "model"]


@pytest.mark.parametrize("failing_rename", [1, 2])
def test_an_interruption_leaves_the_earlier_bundle_whole(tmp_path, monkeypatch, failing_rename):
    OLD.write(tmp_path / "model")
    rename, calls = Path.rename, []

    def interrupted(path, target):
        calls.append(path)
        if len(calls) == failing_rename:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        NEW.write(tmp_path / "model")
    assert Bundle.read(tmp_path / "model") == OLD
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_folder_with_other_files_is_never_replaced(tmp_path):
    OLD.write(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(BundleError, match=r"holds notes\.txt"):
        NEW.write(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a", b"changed", "the checksum of a is wrong"),
        ("manifest.json", b"[", "not a manifest"),
        ("manifest.json", orjson.dumps({"format": 3}), "newer than"),
        ("manifest.json", orjson.dumps({"format": 1, "name": "x", "sha256": {"gone": ""}}), "gone"),
        ("manifest.json", orjson.dumps({"format": 1, "name": "x", "sha256": {}}), "lacks"),
    ],
)
def test_damage_is_named(tmp_path, name, content, cause):
    OLD.write(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BundleError, match=cause):
        Predictor(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("calibration.json", lambda content: b'{"extra": 1,' + content[1:], "thresholds.extra"),
        ("calibration.json", lambda content: content[:100], "damaged"),
        ("lexicon.npz", lambda content: content[:100], "damaged"),
        ("model.onnx", lambda content: content[:100], "cannot be run"),
    ],
)
def test_damage_under_a_right_checksum_is_named(name, change, cause):
    bundle = Bundle.read(Path(__file__).with_name("format1") / "fast")
    with pytest.raises(BundleError, match=cause):
        Predictor(replace(bundle, files=bundle.files | {name: change(bundle.files[name])}))


def test_a_new_bundle_is_as_open_as_the_one_it_replaces(tmp_path):
    OLD.write(folder := tmp_path / "model")
    folder.chmod(0o700)
    for path in folder.iterdir():
        path.chmod(0o640)
    replace(NEW, files={"a": b"", "c": b""}).write(folder)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o640}


@pytest.mark.parametrize("starter", ["csl", "nsf"])
def test_starters_are_small_and_say_nothing_of_where_they_were_trained(starter):
    contents = [path.read_bytes() for path in (STARTERS / starter).iterdir()]
    assert sum(map(len, contents)) <= 15_000_000
    assert not any(b"site-packages" in content or b'.py", line' in content for content in contents)
