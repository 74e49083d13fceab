"""The Predictor, on the starters."""

import subprocess
import sys

import numpy as np
import pytest

import grantpath
from grantpath import InputError, Predictor
from grantpath.terms import TermFinder
from servers import example_proposals

LAW = "本文考察刑事诉讼中非法证据排除规则的适用，分析法院对证明责任的分配，并就辩护权的保障提出立法建议。"
ASTRONOMY = "利用射电望远镜观测脉冲星与恒星形成区，分析星系的红移和光度，研究黑洞吸积盘的辐射机制。"


@pytest.fixture(scope="module")
def csl():
    return Predictor()


def test_the_public_names():
    assert [name for name in grantpath.__all__ if getattr(grantpath, name)] == [
        "BundleError",
        "DeviceError",
        "GrantpathError",
        "InputError",
        "Predictor",
        "Proposal",
    ]


def test_predicting_imports_no_training_library():
    program = (
        "import sys, grantpath; grantpath.Predictor().predict({'title': '刑法研究', 'explain': True});"
        "print(sorted({'torch', 'scipy', 'transformers', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize("field", ["title", "abstract", "research_field"])
def test_any_one_field_is_enough(csl, field):
    assert [step["code"] for step in csl.predict({field: LAW})["paths"][0]["levels"]] == ["03", "0301"]


def test_the_english_starter():
    text = (
        "We will survey exoplanets around nearby stars with a new spectrograph on a ground-based telescope."
    )
    assert "Astronomical" in Predictor("nsf").predict({"abstract": text})["paths"][0]["levels"][1]["name"]


def test_two_subjects_are_flagged_with_the_words_of_each(csl):
    answer = csl.predict({"title": "脉冲星观测与刑事诉讼证据", "abstract": ASTRONOMY + LAW, "explain": True})
    assert answer["interdisciplinary"]
    strongest = {path["code"]: [found["word"] for found in path["evidence"][:3]] for path in answer["paths"]}
    assert all(word in LAW for word in strongest["0301"])
    assert all(word in ASTRONOMY for word in strongest["0704"])


def test_an_answer_is_the_same_alone_and_in_any_batch(csl):
    proposals = example_proposals()
    alone = [csl.predict(proposal) for proposal in proposals]
    assert csl.predict_many(proposals * 5) == alone * 5
    assert csl.predict_many(proposals[::-1][:7]) == alone[::-1][:7]


def test_declared_codes_never_change_the_prediction(csl):
    plain, declared = (
        csl.predict({"abstract": LAW, "declared_codes": codes}) for codes in ([], ["0704", "301"])
    )
    assert declared["paths"] == plain["paths"]
    assert [check["verdict"] for check in declared["declared"]] == ["disagrees", "agrees"]


RANDOM_CHARACTERS = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x9FA5, 200)))


@pytest.mark.parametrize(
    "text",
    [
        "Исследование квантовых вычислений и алгоритмов",
        "The project studies how coastal towns adapt their housing policy to rising seas and storm damage.",
        "qwkj zxvbn plmokn ijnuhb ygvtfc rdxesz",
        RANDOM_CHARACTERS,
        "？！……",
    ],
)
def test_unfamiliar_text_gets_no_paths(csl, text):
    answer = csl.predict({"abstract": text, "declared_codes": ["0301"]})
    assert (answer["paths"], answer["alternatives"], answer["review_reasons"]) == (
        [],
        [],
        ["unfamiliar_text"],
    )
    assert answer["needs_review"] and not answer["interdisciplinary"]
    assert answer["declared"][0]["verdict"] == "cannot_judge"


@pytest.mark.parametrize(
    "text", ["的分子机制研究", "调控机制研究", "的", "若干关键问题的理论与方法及其应用研究", "研究" * 300]
)
def test_thin_text_gets_thin_probabilities_and_no_flag(csl, text):
    answer = csl.predict({"title": text, "declared_codes": ["1001"]})
    assert answer["review_reasons"] == ["too_little_text"]
    assert (answer["interdisciplinary"], answer["interdisciplinary_probability"]) == (False, 0)
    assert answer["paths"][0]["probability"] < 0.15
    assert answer["declared"][0]["verdict"] == "cannot_judge"


@pytest.mark.parametrize(
    ("typed", "verdicts", "reasons"),
    [
        (["0899"], ["unknown_code"], ["unknown_code"]),
        ([""], [], []),
        ("0301 法学 0899 新学科", ["agrees", "unknown_code"], ["unknown_code"]),
        (["03 法学 0301 法学"], ["agrees", "agrees"], []),
    ],
)
def test_declared_codes_as_people_type_them(csl, typed, verdicts, reasons):
    answer = csl.predict({"abstract": LAW, "declared_codes": typed})
    assert ([check["verdict"] for check in answer["declared"]], answer["review_reasons"]) == (
        verdicts,
        reasons,
    )


def test_text_outside_within_goes_to_review(csl):
    outside, inside = (
        csl.predict({"abstract": LAW, "within": typed}) for typed in ("0702", "0702物理学和0301")
    )
    assert (outside["review_reasons"], inside["review_reasons"]) == (["outside_scope"], [])
    assert outside["within_probability"] < 0.01 < 0.8 < inside["within_probability"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("间充质干细胞修复骨缺损的分子机制研究", ["间充质干细胞", "修复", "骨缺损"]),
        ("潮间带无脊椎动物群落的调控机制", ["潮间带", "无脊椎动物", "群落"]),
        ("组蛋白去乙酰化酶与非编码RNA", ["组蛋白", "去乙酰化酶", "非编码RNA"]),
        ("控制科学与工程", ["控制科学", "工程"]),
        ("The role of El Niño in non-linear waves, 1997", ["El", "Niño", "non-linear", "waves"]),
    ],
)
def test_evidence_is_in_whole_terms_without_filler(csl, text, terms):
    assert [text[start:end] for start, end in TermFinder(csl.taxonomy)(text)] == terms
    for path in csl.predict({"title": text, "explain": True})["paths"]:
        assert {found["word"] for found in path["evidence"]} <= set(terms)


@pytest.mark.parametrize(
    "text", ["刑法", "脉冲星", "刑法" * 200, "今天天气很好，我和妈妈去超市买了两斤苹果，晚上一起包饺子。"]
)
def test_a_lone_word_or_small_talk_is_not_confident(csl, text):
    assert csl.predict({"title": text})["needs_review"]


def test_a_bad_item_fails_alone(csl):
    results = csl.predict_many(
        [{"id": "a"}, {"id": "b", "title": LAW, "within": ["9999"]}, 7, {"title": LAW}]
    )
    assert [result.get("error", {}).get("status") for result in results] == [422, 422, 422, None]
    assert results[1]["id"] == "b" and "9999" in results[1]["error"]["detail"]
    with pytest.raises(InputError, match="title: it has more than 50,000"):
        csl.predict({"title": "字" * 50_001})


def test_the_operating_point_moves_without_training():
    def flagged(**wish):
        return sum(
            answer["interdisciplinary"] for answer in Predictor(**wish).predict_many(example_proposals())
        )

    assert 0 == flagged(flag_rate=0) < flagged(flag_rate=0.2) < flagged(flag_rate=0.7)
    assert Predictor(flag_rate=0.2).dev_ir_rate == pytest.approx(0.2, abs=0.005)
    assert len({Predictor(flag_rate=rate).predict({"title": LAW})["model"] for rate in (None, 0.1, 0.2)}) == 3
    with pytest.raises(InputError, match="not both"):
        Predictor(flag_rate=0.1, flag_recall=0.5)
