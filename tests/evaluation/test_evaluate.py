"""The starter, on the example proposals under its own codes."""

import copy
import csv
import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from grantpath import Predictor
from grantpath.errors import InputError
from grantpath.files.labelled import read_labelled
from grantpath.proposals import Proposal
from grantpath.taxonomy import Taxonomy
from grantpath_cli.main import main
from grantpath_training.evaluation.assessment import Assessment
from grantpath_training.evaluation.flag_trade import at_flag_rate
from grantpath_training.evaluation.outcomes import outcomes_of
from grantpath_training.evaluation.report import report_html
from grantpath_training.evaluation.scores import scores
from grantpath_training.evaluation.summary import summary

STARTER_CODES = {
    **{"A": "07", "A01": "0710", "A02": "0710", "A03": "0901"},
    **{"B": "08", "B01": "0805", "B02": "0814", "B03": "0802"},
    **{"C": "08", "C01": "0812", "C02": "0810", "C03": "0812"},
    **{"D": "10", "D01": "1001", "D02": "1001", "D03": "1001"},
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    examples = (Path(__file__).parents[2] / "examples/proposals.csv").read_text(encoding="utf-8")
    path = tmp_path_factory.mktemp("evaluate") / "labelled.csv"
    with path.open("w", encoding="utf-8", newline="") as out:
        rows = csv.reader(examples.splitlines())
        csv.writer(out).writerow(next(rows))
        for *fields, codes in rows:
            csv.writer(out).writerow([*fields, ";".join(STARTER_CODES[code] for code in codes.split(";"))])
    return path


@pytest.fixture(scope="module")
def starter(file):
    predictor = Predictor(device="cpu", threads=1)
    labelled = read_labelled(file, predictor.taxonomy)
    return Assessment(predictor, labelled.proposals, labelled.ends)


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", "--device", "cpu", *map(str, arguments)])


def test_json_holds_the_scores_of_the_predictors_answers(file, starter):
    found = json.loads(evaluate(file, "--json").stdout)
    answers, codes = starter.predictor.predict_many(starter.proposals), starter.predictor.taxonomy.codes
    right = [
        bool(answer["paths"]) and answer["paths"][0]["code"] in [codes[end] for end in ends]
        for answer, ends in zip(answers, starter.true_ends, strict=True)
    ]
    assert (found["model"], found["rows"]) == (starter.predictor.model_id, len(answers))
    assert found["accuracy"] == sum(right) / len(answers) > 0.3
    assert found["flag_rate"] == sum(answer["interdisciplinary"] for answer in answers) / len(answers)
    assert found["passed_share"] == sum(not answer["needs_review"] for answer in answers) / len(answers)
    assert json.loads(evaluate(file, "--json", "--flag-rate", 0.6).stdout)["flag_rate"] > found["flag_rate"]


def test_declared_codes_and_within_do_not_reach_the_model(starter):
    hints = {"declared_codes": ["0101"], "within": ["01"]}
    hinted = [proposal.model_copy(update=hints) for proposal in starter.proposals]
    assert scores(outcomes_of(starter.predictor, hinted, starter.true_ends)) == scores(starter.outcomes)


def test_a_flag_rate_flags_exactly_the_likeliest_rows(starter):
    rows = starter.predictor, starter.proposals[:40], starter.true_ends[:40]
    outcomes, could_be_flagged = at_flag_rate(*rows, 0.25), at_flag_rate(*rows, 1).flagged
    assert outcomes.flagged.sum() == 10
    chances = outcomes.flag_probability
    assert chances[outcomes.flagged].min() >= chances[could_be_flagged & ~outcomes.flagged].max()
    with pytest.raises(InputError, match="between 0 and 1"):
        starter.trade.at(25)


def test_the_trade_passes_through_the_models_own_answers(starter):
    assert scores(starter.trade.at(starter.scores["flag_rate"])) == scores(starter.outcomes)


def test_flagging_more_is_no_gain_at_the_same_flag_rate(starter):
    found = starter.against(starter.predictor.with_flag_threshold(0))
    assert found["differences"]["recall"]["high"] < 0 < found["differences"]["precision"]["low"]
    assert found["at_same_flag_rate"]["differences"]["ir_f1"] == {"value": 0, "low": 0, "high": 0}


def test_a_plain_install_compares_and_writes_a_page_without_proposals(file, starter, tmp_path):
    absent = ["torch", "sklearn", "scipy", "matplotlib", "transformers", "onnx", "gensim"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += "from grantpath_cli.main import main; main()"
    arguments = [
        "evaluate",
        file,
        "--device",
        "cpu",
        "--compare",
        "csl",
        "--report",
        tmp_path / "report.html",
    ]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], encoding="utf-8")
    accuracy = f"{starter.scores['accuracy']:.1%}"
    assert re.search(rf"Accuracy +{accuracy} +{accuracy} .* no clear difference", printed)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count(f"<b>{accuracy}</b>") >= 2
    assert "The gap in accuracy could be chance." in page and "可能只是偶然" in page
    assert len([ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page)]) == 12
    assert page.count(f"Accuracy · {starter.predictor.model_id}") == 4  # both models, in two charts
    assert not re.search(r"<script|<link|src=|href=|url\(", page)
    assert not any(proposal.title in page for proposal in starter.proposals if proposal.title)


def test_names_and_notes_stay_text_even_on_a_page_with_no_answers(starter):
    tree, markup = starter.predictor.taxonomy, "<img src=x>&{0}"
    unanswered = Assessment(starter.predictor, [Proposal(title="ᚠᚢᚦᚨᚱᚲ")], [[0]])
    renamed = Taxonomy(replace(node, name=markup) for node in tree.nodes)
    vars(unanswered)["outcomes"] = replace(unanswered.outcomes, taxonomy=renamed)
    page = report_html(unanswered, notes=[markup])
    assert "<img" not in page and page.count("&lt;img src=x&gt;&amp;{0}") == 4
    assert "(no answer)" in page and "cannot tell whether the flag is right" in page


def test_declared_codes_stand_in_for_true_ones_and_it_says_so(tmp_path):
    path = tmp_path / "call.csv"
    path.write_text("课题,申请代码1\n水稻高产栽培与育种,0901\n", encoding="utf-8")
    result = evaluate(path, "--json", "--column", "课题=title", "--report", tmp_path / "report.html")
    assert json.loads(result.stdout)["rows"] == 1
    assert "declared codes are used as the truth" in result.stderr
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "true codes are known" not in page
    assert page.index("申请人自己填写") < page.index('class="cards"')


def test_the_reports_commands_give_the_flag_rates_beside_them(file, starter):
    page = report_html(starter, model_option="csl")
    rate, command = re.findall(r"<tr><th>([\d.]+)%</th>.*\n.*<code>grantpath serve (.*)</code>", page)[1]
    flagged = json.loads(evaluate(file, "--json", *shlex.split(command)).stdout)["flag_rate"]
    assert float(rate) > 0
    assert flagged == pytest.approx(float(rate) / 100, abs=0.02)


@pytest.mark.parametrize(("report", "cause"), [("labelled.csv", "end in .html"), ("no/r.html", "no folder")])
def test_a_bad_report_name_is_refused(file, report, cause):
    result = evaluate(file, "--report", file.parent / report)
    assert result.exit_code == 2 and cause in result.stderr


def test_a_model_that_lacks_the_files_codes_is_not_compared(starter, tree):
    other = copy.copy(starter.predictor)
    other.taxonomy = tree
    with pytest.raises(InputError, match=r"lacks codes:\s+07\s+0710"):
        starter.against(other)


def test_a_left_out_discipline_is_scored_from_the_first_code_alone(starter):
    tree = starter.predictor.taxonomy
    named = []
    for proposal, ends in zip(starter.proposals, starter.true_ends, strict=True):
        if len(true := {tree.codes[end][:2] for end in ends}) > 1:
            answer = starter.predictor.predict(
                proposal.model_copy(update={"declared_codes": [tree.codes[ends[0]]]})
            )
            named.append(answer["undeclared_path"]["code"][:2] in true)
    assert starter.scores["undeclared_named"] == sum(named) / len(named) > 0
    assert starter.scores["undeclared_ap"] > len(named) / len(starter.proposals)


def test_the_worklist_is_drawn_on_real_mistakes_where_the_file_has_them(starter, tmp_path):
    assert starter.catches.is_simulated and starter.catches.caught(0.2) > 0.5
    rows = (
        "title,codes,declared_codes\n水稻高产栽培与育种,0901,09\n刑事诉讼证据规则,0301,0702\n桥梁抗震,0814,"
    )
    (path := tmp_path / "call.csv").write_text(rows, encoding="utf-8")
    evaluate(path, "--report", report := tmp_path / "report.html")
    page = report.read_text(encoding="utf-8")
    assert "2 proposals, 1 real mistakes" in page and "simulated" not in page


def test_an_uncalibrated_model_is_called_so_and_gets_no_worklist(starter):
    uncalibrated = copy.copy(starter.predictor)
    uncalibrated.is_calibrated = False
    assessment = Assessment(uncalibrated, starter.proposals[:20], starter.true_ends[:20])
    page = report_html(assessment)
    assert "not calibrated" in summary(assessment.scores) and "未经校准" in page
    assert "first fifth" not in page and "--flag-rate" not in page
