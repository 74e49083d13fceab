from xml.etree import ElementTree

import pytest

from grantpath_training.evaluation.report import fairness_svg
from grantpath_training.evaluation.report.charts import BLUE, ORANGE
from grantpath_training.evaluation.report.page import confusions
from grantpath_training.evaluation.wording import verdict


def test_the_fairness_plot_stands_alone_with_bars_to_scale(worked):
    svg = ElementTree.fromstring(fairness_svg(worked, beside={"<SVM> & co": worked}))
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert {"<SVM> & co", "Level 3", "85.7%"} <= set(svg.itertext())
    single, interdisciplinary = (
        [float(bar.get("width")) for bar in svg.findall(f"{{*}}rect[@fill='{colour}']")][1:]
        for colour in (BLUE, ORANGE)
    )
    assert len(single) == 3 and len(interdisciplinary) == 2  # no interdisciplinary row reaches level 3
    assert single[0] / interdisciplinary[0] == pytest.approx((6 / 8) / (6 / 7), abs=0.002)


def test_confusions_come_commonest_first(outcomes_from):
    pairs = [("C1", ""), ("A2", "B1"), ("A2", "B1"), ("A2", "A2"), ("A2 B1", "B1")]
    found = confusions(outcomes_from(*((true, given, 0.5, 0.5, False) for true, given in pairs)))
    listed = [(mix.true.code, mix.given and mix.given.code, mix.rows, mix.share_of_true) for mix in found]
    assert listed == [("A2", "B1", 2, 0.5), ("C1", None, 1, 1)]


@pytest.mark.parametrize(
    ("name", "low", "high", "expected"),
    [
        ("f1", 0.01, 0.02, "better"),
        ("drop", 0.01, 0.02, "worse"),
        ("flag_rate", -0.02, -0.01, "lower"),
        ("f1", 0, 0.02, "unclear"),
    ],
)
def test_a_verdict_knows_which_way_is_better(name, low, high, expected):
    assert verdict(name, {"value": (low + high) / 2, "low": low, "high": high}) == expected
