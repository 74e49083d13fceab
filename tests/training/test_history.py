"""What training makes of a history: its wrong codes, its second codes and its permissions."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from grantpath import Predictor, Proposal
from grantpath.files.labelled import Labelled, Origin
from grantpath_cli.main import main
from grantpath_training.pipeline import train
from grantpath_training.settings import settings_from
from tiny import PROPOSALS, TAXONOMY, examples


def test_wrong_codes_lead_the_suspects_and_the_bundle_is_as_private_as_the_data(tmp_path):
    rows = list(csv.DictReader(PROPOSALS.read_text("utf-8-sig").splitlines()))
    wrong = [5, 40, 77]
    for number in wrong:
        rows[number]["codes"] = "A01" if rows[number]["codes"][0] != "A" else "C02"
    rows[60]["codes"] = f"{examples()[0].codes[examples()[1].ends[60][0]]}; A01"  # only the second is wrong
    with (data := tmp_path / "history.csv").open("w", encoding="utf-8", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(rows)
    data.chmod(0o600)
    (tmp_path / "small.toml").write_text("min_steps = 30")
    options = {"taxonomy": TAXONOMY, "out": "model", "config": "small.toml", "suspects": "suspects.csv"}
    done = CliRunner().invoke(
        main, ["train", str(data), *(f"--{name}={tmp_path / value}" for name, value in options.items())]
    )
    assert done.exit_code == 0, done.output
    listed = list(csv.DictReader((tmp_path / "suspects.csv").read_text("utf-8-sig").splitlines()))
    assert len(listed) == len(rows)
    assert {number + 2 for number in wrong} <= {int(row["row"]) for row in listed[:6]}
    by_row = {int(row["row"]) - 2: row for row in listed}
    assert [by_row[number]["doubted_code"] for number in wrong] == [rows[n]["codes"] for n in wrong]
    assert by_row[60]["doubted_code"] == "A01"
    assert all(by_row[number]["likeliest_code"] not in rows[number]["codes"] for number in wrong)
    assert f"row {listed[0]['row']}: " in done.stdout and listed[0]["title"] not in done.output
    written = [tmp_path / "suspects.csv", tmp_path / "model", *(tmp_path / "model").iterdir()]
    assert {path.stat().st_mode & 0o077 for path in written} == {0}


def synthetic(count, share, rng):
    """Texts from the taxonomy's keywords and noise; this share of them joins two disciplines."""
    taxonomy, _ = examples()
    leaves = np.flatnonzero(taxonomy.is_leaf)
    proposals, ends = [], []
    for _ in range(count):
        first = rng.choice(leaves)
        own = [first, rng.choice(leaves[taxonomy.parents[leaves] != taxonomy.parents[first]])]
        own = own[: 1 + (rng.random() < share)]
        words = [word for end in own for word in rng.choice(taxonomy.nodes[end].keywords, 3)]
        words += list(map(chr, rng.integers(0x5000, 0x5040, 12)))
        proposals.append(Proposal(title="，".join(rng.permutation(words))))
        ends.append(list(map(int, own)))
    return Labelled(proposals, ends, [])


def test_the_flag_rate_is_the_true_one_even_beside_years_without_second_codes(tmp_path):
    rng = np.random.default_rng(0)
    recent, early, new = synthetic(700, 0.2, rng), synthetic(700, 0.2, rng), synthetic(1000, 0.2, rng)
    history = replace(
        recent,
        proposals=recent.proposals + early.proposals,
        ends=recent.ends + [ends[:1] for ends in early.ends],
        origins=[Origin(source, row) for source in ("2025.csv", "2015.csv") for row in range(700)],
    )
    train(examples()[0], history, None, settings_from(min_steps=80, dev_share=0.4), tmp_path / "model", "cpu")
    predictor, codes = Predictor(tmp_path / "model"), examples()[0].codes
    answers = predictor.predict_many(
        {"title": proposal.title, "declared_codes": [codes[ends[0]]]}
        for proposal, ends in zip(new.proposals, new.ends, strict=True)
    )
    truth = np.array([len(ends) > 1 for ends in new.ends])
    for field in ("interdisciplinary", "interdisciplinary_probability", "undeclared_probability"):
        assert np.mean([answer[field] for answer in answers]) == pytest.approx(truth.mean(), abs=0.05)
    named = [
        a["undeclared_path"]["code"] == codes[ends[-1]] for a, ends in zip(answers, new.ends, strict=True)
    ]
    assert np.mean(np.array(named)[truth]) > 0.9
