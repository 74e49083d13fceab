from pathlib import Path

import orjson
import pytest

from grantpath import BundleError, Predictor
from grantpath.bundle import STARTERS, Bundle

OLD, NEW = Bundle("old", {"a": b"1", "b": b"2"}), Bundle("new", {"a": b"3"})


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
        ("manifest.json", orjson.dumps({"format": 2}), "newer than"),
        ("manifest.json", orjson.dumps({"format": 1, "name": "x", "sha256": {"gone": ""}}), "gone"),
        ("manifest.json", orjson.dumps({"format": 1, "name": "x", "sha256": {}}), "lacks"),
    ],
)
def test_damage_is_named(tmp_path, name, content, cause):
    OLD.write(tmp_path)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BundleError, match=cause):
        Predictor(tmp_path)


@pytest.mark.parametrize("starter", ["csl", "nsf"])
def test_starters_are_small_and_say_nothing_of_where_they_were_trained(starter):
    contents = [path.read_bytes() for path in (STARTERS / starter).iterdir()]
    assert sum(map(len, contents)) <= 15_000_000
    assert not any(b"site-packages" in content or b'.py", line' in content for content in contents)
