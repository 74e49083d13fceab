import pytest
from hypothesis import given
from hypothesis import strategies as st

from grantpath.taxonomy import Node, Taxonomy
from trees import QUICK

NUMBERS = Taxonomy(
    [
        Node("01", "哲学"),
        Node("03", "法学"),
        Node("08", "工学"),
        Node("0301", "法学", "03"),
        Node("0812", "计算机科学与技术", "08"),
        Node("0832", "食品、营养与维生素 01", "08"),
    ]
)
LETTERS = Taxonomy(
    [
        Node("A", "Arts, Crafts; 3D Design"),
        Node("B", "Vitamin A Biology"),
        Node("PE1", "Mathematics"),
        Node("PE1_2", "Algebra", "PE1"),
        Node("1.1", "Logic"),
        Node("1.10", "Ethics"),
        Node("地学", "地球科学"),
    ]
)


@pytest.mark.parametrize(
    "typed",
    [
        "0301 法学 0812 计算机",
        "0301（主）0812（辅）",
        "0301法学+0812计算机",
        "0301和0812",
        "0301-0812",
        "0301.0812",
        "0301/0812",
        "①0301②0812",
        "1. 0301 2. 0812",
        "申请代码1：0301，申请代码2：0812",
        "法学（0301）、计算机科学与技术（0812）",
        "主：０３０１\n辅：812.0",
        "0301 Law and 0812Computer Science",
        "['0301', '0812']",
        "0301;;0812;无;0301",
        "03\u200b01\u3000\u30000812",
    ],
)
def test_every_code_in_a_text_is_found(typed):
    assert NUMBERS.split(typed) == ["0301", "0812"]


@pytest.mark.parametrize(
    ("typed", "items"),
    [
        ("0301 法学 0899 新学科", ["0301", "0899"]),
        ("0899和0301", ["0899", "0301"]),
        ("0301；人工智能", ["0301", "人工智能"]),
        ("0301、人工智能", ["0301", "人工智能"]),
        ("人工智能、0301", ["人工智能", "0301"]),
        ("0301 法学、计算机科学与技术", ["0301", "计算机科学与技术"]),
        ("0301 计算机科学与技术", ["0301", "计算机科学与技术"]),
        ("0301 99", ["0301", "99"]),
        ("08129", ["08129"]),
        ("0812Z1", ["0812Z1"]),
        ("0812.9", ["0812.9"]),
        ("法学", ["法学"]),
    ],
)
def test_what_is_no_code_is_not_dropped(typed, items):
    assert NUMBERS.split(typed) == items


@pytest.mark.parametrize("typed", ["", " ", "；", "-", "N/A", "无", "null"])
def test_a_blank_entry_is_no_code(typed):
    assert NUMBERS.split(typed) == []


@pytest.mark.parametrize(
    ("taxonomy", "typed", "codes"),
    [
        (NUMBERS, "0832 食品、营养与维生素 01", ["0832"]),
        (NUMBERS, "0812 an older, longer name", ["0812"]),
        (NUMBERS, "3, 8 工学", ["03", "08"]),
        (LETTERS, "A Arts, Crafts; 3D Design, B Vitamin A Biology", ["A", "B"]),
        (LETTERS, "PE1 a kind of mathematics", ["PE1"]),
        (LETTERS, "b, pe1_2", ["B", "PE1_2"]),
        (LETTERS, "PE1_9 PE10", ["PE1_9", "PE10"]),
        (LETTERS, "1.10 and 1.1", ["1.10", "1.1"]),
        (LETTERS, "7.1.1", ["7.1.1"]),
        (LETTERS, "地学和A", ["地学", "A"]),
    ],
)
def test_names_and_longer_codes_are_not_cut_up(taxonomy, typed, codes):
    assert taxonomy.split(typed) == codes


@QUICK
@given(st.sampled_from([NUMBERS, LETTERS]), st.data())
def test_codes_come_back_in_order_whatever_joins_them(taxonomy, data):
    nodes = data.draw(st.lists(st.sampled_from(taxonomy.nodes), min_size=1, unique=True))
    forms = st.sampled_from(["{0.code}", "{0.code} {0.name}", "{0.code}（{0.name}）", "{0.code}（主）"])
    joiners = st.sampled_from([" ", "；", ", ", "、", "\n", " + ", "和", "/", " | "])
    typed = "".join(data.draw(joiners) + data.draw(forms).format(node) for node in nodes)
    assert taxonomy.split(typed) == [node.code for node in nodes]


@QUICK
@given(st.text("0381 2.-；、（主aA9", max_size=20))
def test_parsing_again_changes_no_code(typed):
    items = NUMBERS.split(typed)
    assert all(NUMBERS.find(item) == NUMBERS.index.get(item) for item in items)
