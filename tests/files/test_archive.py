"""`grantpath index`, and precedents from its archive."""

import stat

import pytest
from click.testing import CliRunner

from files.saving import xlsx
from grantpath import BundleError, InputError, Predictor
from grantpath.archive import FILE, build_archive
from grantpath_cli.main import main
from servers import example_proposals
from tiny import PROPOSALS

PAST = example_proposals()
FULL = [own for own in PAST if own["abstract"]][:40]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """For the starter, which knows none of the examples' codes."""
    result = run(
        "index", PROPOSALS, PROPOSALS, "--out", folder := tmp_path_factory.mktemp("past") / "archive"
    )
    assert f"of {len(PAST)} proposals" in result.stdout and "kept as typed" in result.stderr
    return folder


def test_every_recipe_finds_the_original_of_a_resubmission(bundle_folder, tmp_path):
    build_archive(Predictor(bundle_folder, threads=1), PAST, tmp_path)
    predictor = Predictor(bundle_folder, threads=1, archive=tmp_path, flag_rate=0.5)
    again = [{"title": "新的题目", "abstract": own["abstract"][12:], "similar": 3} for own in FULL]
    answers = predictor.predict_many(again)
    assert [answer["similar"][0]["id"] for answer in answers] == [own["id"] for own in FULL]
    assert predictor.predict(again[5])["similar"] == answers[5]["similar"]


def test_precedents_come_ranked_with_their_codes_and_only_when_asked_for(archive):
    predictor = Predictor(archive=archive, threads=1)
    first, *rest = predictor.predict(PAST[0] | {"similar": 4})["similar"]
    assert first == {
        "id": "2026-001",
        "title": PAST[0]["title"],
        "codes": ["C03"],
        "similarity": pytest.approx(1, abs=1e-3),
    }
    assert 0.6 > rest[0]["similarity"] >= rest[1]["similarity"] >= rest[2]["similarity"] > 0
    assert "similar" not in predictor.predict(PAST[0])
    assert predictor.predict({"title": "ᚠᚢᚦᚨᚱᚲ", "similar": 4})["similar"] == []
    assert predictor.predict({"title": "？！", "similar": 50})["similar"] == []


def test_without_an_archive_or_with_a_wrong_one_it_is_refused(archive, predictor, tmp_path):
    with pytest.raises(InputError, match="no archive"):
        predictor.predict({"title": "水稻", "similar": 1})
    with pytest.raises(BundleError, match="built with the model csl"):
        Predictor("nsf", archive=archive)
    (tmp_path / FILE).write_bytes((archive / FILE).read_bytes()[:-100])
    with pytest.raises(BundleError, match="damaged"):
        Predictor(archive=tmp_path)


def test_it_holds_no_abstract_and_what_shows_it_is_as_private(archive, call, tmp_path):
    stored = (archive / FILE).read_bytes()
    assert PAST[0]["title"].encode() in stored and PAST[0]["abstract"][:4].encode() not in stored
    assert (mode(archive), mode(archive / FILE)) == (0o700, 0o600)
    (path := tmp_path / "call.xlsx").write_bytes(xlsx(call))
    path.chmod(0o644)
    run("infer", path, "--archive", archive, "-o", out := tmp_path / "out.csv")
    assert (mode(out), "2026-" in out.read_text("utf-8")) == (0o600, True)


def test_codes_are_optional_and_only_an_archive_is_replaced(tmp_path):
    (path := tmp_path / "past.csv").write_text("title\n水稻栽培", "utf-8")
    assert "holds past.csv" in run("index", path, "--out", tmp_path).stderr
    run("index", path, "--out", out := tmp_path / "archive")
    (out / FILE).chmod(0o640)
    assert (run("index", path, "--out", out).exit_code, mode(out / FILE)) == (0, 0o640)
