"""A text reads the same however it was saved. The texts are model-written."""

import html
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opencc import OpenCC

from grantpath import Predictor
from grantpath.cleaning import Origins, clean, clean_fields
from trees import QUICK

RICE = "水稻栽培中氮肥运筹对产量的影响显著，本项目比较不同品种的根系发育与籽粒灌浆。"
OCEAN = "El Niño shifts stratification, fluorescence and phytoplankton productivity in the Pacific Ocean."
WORD_HTML = (
    "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]--><style>p {{font-family:宋体}}</style>"
    "<p class=MsoNormal style='text-indent:21.0pt'><![if !supportLists]><![endif]>"
    '<span lang=EN-US\nstyle="font-family:宋体;color:black">{}</span><b>{}</b><o:p></o:p></p>'
)
FORMS = {
    "traditional": OpenCC("s2t").convert,
    "taiwan": OpenCC("s2tw").convert,
    "hong kong": OpenCC("s2hk").convert,
    "decimal entities": lambda text: "".join(f"&#{ord(c)};" for c in text),
    "hex entities": lambda text: "".join(f"&#x{ord(c):x};" for c in text),
    "nbsp": lambda text: "&nbsp;" + text.replace(" ", "&nbsp;"),
    "word": lambda text: WORD_HTML.format(text[:3], text[3:]),
    "escaped html": lambda text: html.escape(f'<p style="font-family:宋体">&nbsp;{text}</p>'),
    "cut html": lambda text: f'<p>{text}</p><p><span style="font-family:宋',
    "jats": lambda text: f"<jats:p>{text}</jats:p>",
    "cdata": lambda text: f"<![CDATA[{text}]]>",
    "soft hyphens": "\xad".join,
    "zero width": "\u200b".join,
    "pdf": lambda text: text.replace("栽培", "栽\r\n培").replace("phyto", "phyto-\n").replace("fl", "ﬂ"),
    "radicals": lambda text: text.replace("水", "⽔").replace("目", "⽬"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "excel": lambda text: text + "_x000D_\n",
    "labelled": lambda text: f"【摘要】{text}",
}


@pytest.fixture(scope="module")
def starters():
    return {RICE: Predictor("csl"), OCEAN: Predictor("nsf")}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", [RICE, OCEAN], ids=["zh", "en"])
def test_every_form_gets_the_answer_and_evidence_of_the_clean_text(starters, text, form):
    saved = FORMS[form](text)
    assert clean(saved).strip() == text
    expected, answer = (starters[text].predict({"abstract": own, "explain": True}) for own in (text, saved))
    terms, evidence = (own["paths"][0].pop("evidence") for own in (expected, answer))
    assert answer["paths"][0] == expected["paths"][0]
    assert [clean(found["word"]) for found in evidence] == [found["word"] for found in terms]
    if form not in ("word", "escaped html"):  # there a piece may start inside an element
        assert all(clean(saved[f["start"] : f["end"]]) == clean(f["word"]) for f in evidence)


@pytest.mark.parametrize(
    "text",
    [
        "差异显著(p<0.05)，且 A<B",
        "if A<B and C>D then x<i>y",
        "R&D at AT&T; R&notes; a&b",
        "沿<100>晶向；读<史记>",
        "pre- and post-natal, well-known",
        "乾隆朝的显著变化是什么",
        "刑事诉讼程序与资讯",
        "无线通信",
        "Data available in time series of the public",
        "信息公开",
    ],
)
def test_what_only_looks_like_markup_is_left_alone(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("<p>p<0.05 and A<B</p><br/>CO<sub>2</sub>", "\np<0.05 and A<B\n\nCO2"),
        (
            "well-\nknown model-\nbased DNA-\nbinding hydro- gen",
            "well-known model-based DNA-binding hydrogen",
        ),
        ("基 因 组 编 辑", "基因组编辑"),
        ("基因 编辑 水稻", "基因 编辑 水稻"),
        ("類神經網路演算法與訴訟程序", "类神经网络算法与诉讼程序"),
        ("ＤＮＡ，修复", "DNA，修复"),
    ],
)
def test_particular_forms(saved, text):
    assert clean(saved) == text


@pytest.mark.parametrize(
    "placeholder",
    [
        "No abstract available",
        "[Abstract not provided.]",
        "N/A",
        "TBD",
        "see attached",
        "Abstracts are not currently available for all funded research, as they were not always required.",
        "<p>&nbsp;</p>",
        "无",
        "暂无摘要。",
        "（略）",
        "详见申请书",
        "待补充",
        "--",
        "Glacier calving",
    ],
)
def test_a_placeholder_is_an_empty_field(placeholder):
    assert clean_fields(["Glacier calving", "", placeholder, ""]) == ["Glacier calving", "", "", ""]


def test_entities_in_typed_keywords_are_not_cut_at_their_semicolons(starters):
    answers = starters[RICE].predict_many(
        {"keywords": typed}
        for typed in ("水稻栽培;氮肥", "&#27700;&#31291;&#26685;&#22521;;&#27694;&#32933;")
    )
    assert answers[0] == answers[1]


PIECES = ["<p>", "</p>", "<!--", "-->", "<style>", "<br/>", "<", ">", "&amp;", "&#22521;", "&#xD800;", "&#0;"]
PIECES += ["\n", "- ", " ", "\xad", "\u0303", "ﬁ", "ab", "栽", "學", "演算法", "<![", "摘要：", "学 "]


@QUICK
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=25).map("".join))
def test_any_text_is_traced_back_in_order(text):
    origins = Origins(text)
    spans = [origins(place, place + 1)[1:] for place in range(len(clean(text)))]
    assert [start for start, _ in spans] == sorted(start for start, _ in spans)
    assert all(0 <= start < end <= len(text) for start, end in spans)


@pytest.mark.parametrize(
    ("text", "closing"),
    [
        (RICE, "已发表SCI论文12篇，授权发明专利2项，培养硕士研究生5名，圆满完成了预期目标。"),
        (RICE, "感谢国家自然科学基金的资助。"),
        (OCEAN, " We published six papers, trained two PhD students and spent the budget as planned."),
    ],
)
def test_a_sentence_about_the_administration_changes_nothing(starters, text, closing):
    assert starters[text].predict({"abstract": text + closing}) == starters[text].predict({"abstract": text})


@pytest.mark.parametrize(
    "text",
    [
        "科研经费管理制度研究",
        "本项目分析博士生延期毕业的心理压力。比较中美导师制。",
        "We model how grant peer review treats women.",
    ],
)
def test_research_into_research_is_kept(text):
    assert clean(text) == text
