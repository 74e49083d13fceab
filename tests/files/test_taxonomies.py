import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from files.saving import FORMATS, GBK, delimited, xlsx
from grantpath import InputError
from grantpath.files.taxonomies import read_taxonomy, shape
from grantpath.taxonomy import Node

CLEAN = [
    ["code", "name", "parent", "keywords"],
    ["08", "工学", "", ""],
    ["0812", "计算机科学", "08", "算法；软件"],
]
MEANT = [Node("08", "工学"), Node("0812", "计算机科学", "08", ("算法", "软件"))]


def parents(content):
    return {node.code: node.parent for node in read_taxonomy(content).nodes}


def without_parents(*codes):
    return delimited([["code", "name"], *[[code, "x"] for code in codes]])


@pytest.mark.parametrize("save", [*FORMATS.values(), GBK], ids=[*FORMATS, "gbk"])
def test_every_format_gives_the_same_tree(save):
    assert read_taxonomy(save(CLEAN)).nodes == MEANT


@pytest.mark.parametrize(("root", "parent"), [("", 8), ("无", "08 工学"), (0, "０８")])
def test_parents_as_people_type_them(root, parent):
    rows = [["学科目录"], ["学科代码", "学科名称", "上级代码", "关键词"], ["08", "工学", root]]
    taxonomy = read_taxonomy(xlsx([*rows, ["０８１２", "计算机科学", parent, "算法、软件"]]))
    assert taxonomy.nodes == MEANT
    assert [node.row for node in taxonomy.nodes] == [3, 4]


def test_a_pair_of_columns_for_each_level_with_merged_cells():
    header = ["一级代码", "一级名称", "二级代码", "二级名称"]
    rows = [["A", "数理", "X", "数学"], ["", "", "Y", "力学"], ["B", "化学"], ["A", "", "Z", "天文"]]
    assert parents(xlsx([header, *rows])) == {"A": None, "B": None, "X": "A", "Y": "A", "Z": "A"}


def outline(content, **options):
    """Each path to a leaf, in the file's order."""
    tree = read_taxonomy(content, **options)
    leaves = sorted(filter(tree.is_leaf.__getitem__, range(len(tree))), key=lambda node: tree.nodes[node].row)
    return " ".join(">".join(tree.codes[step] for step in tree.paths[leaf]) for leaf in leaves)


@pytest.mark.parametrize(
    "meant",
    [
        "1>1.1 1>1.10 10",
        "LS>LS1>LS1_1 LS>LS1>LS1_10 LS>LS2 LS>LS10>LS10_1 SH>SH1",
        "A>A1>A11 A>A1>A12 A>A2>A21",
        "Q>Q1>Q10 Q>Q1>Q11 Q>Q2>Q20",
        " ".join(f"D{number}" for number in range(1, 12)),
        " ".join(str(number) for number in range(1, 24)),
        "070000>070100>070101 070000>070100>070110 070000>070100>070111 080000>080100",
        "A0000>A0100 B0000>B0100>B0101",
        "500>510>512 500>520 600>610",
        "1100>1101 1100>1110 1100>1111 1200>1201",
        "A>110>11011>1101110 A>120>12010 B>210>21010",
        "T>TP>TP3>TP39>TP391.4 T>TP>TP2>TP27 T>TQ N",
        "110>110.11>110.1110 120",
    ],
)
def test_the_codes_alone_show_the_tree(meant):
    codes = dict.fromkeys(code for path in meant.split() for code in path.split(">"))
    assert outline(without_parents(*codes)) == meant


@pytest.mark.parametrize(
    ("codes", "meant"),
    [
        ([1, 101, 2, 201, 10, 1001], "01>0101 02>0201 10>1001"),
        ([90000, 90100, 100000, 100100], "090000>090100 100000>100100"),
    ],
)
def test_zeros_that_excel_dropped_come_back(codes, meant):
    assert outline(xlsx([["code", "name"], *[[code, "x"] for code in codes]])) == meant


def test_they_come_back_beside_a_parent_column_too():
    assert read_taxonomy(
        xlsx([CLEAN[0], [8, "工学"], [812, "计算机科学", 8, "算法；软件"], [10, "医学"]])
    ).codes == ["08", "10", "0812"]


LAYOUTS = {
    "prefixed headers": [["Panel Name", "Panel Code"], ["Earth", "30"], ["Soil", "3001"], ["Rock", "3002"]],
    "a pair for each level": [
        ["No.", "Group code", "Group name", "Division code", "Division name"],
        [1, "3001", "Soil", "30", "Earth"],
        [2, "3002", "Rock", "30", "Earth"],
    ],
    "chinese levels": [
        ["门类代码", "门类", "一级学科代码", "一级学科"],
        ["30", "Earth", "3001", "Soil"],
        ["", "", "3002", "Rock"],
    ],
    "leaves, with their division": [
        ["ID", "Code", "Name", "Division code", "Division"],
        [1, "3001", "Soil", "30", "Earth"],
        [2, "3002", "Rock", "30", "Earth"],
    ],
    "another scheme beside": [
        ["Code", "Name", "Old code", "Old name"],
        ["30", "Earth", "7", "Nature"],
        ["3001", "Soil", "7", "Nature"],
        ["3002", "Rock", "7", "Nature"],
    ],
    "a level under any header": [
        ["Area", "Area title", "Topic code", "Topic"],
        ["30", "Earth", "3001", "Soil"],
        ["30", "Earth", "3002", "Rock"],
    ],
    "levels with names in their cells": [
        ["门类", "二级申请代码"],
        ["30 Earth", "3001 Soil"],
        ["", "3002 Rock"],
    ],
    "parents without rows": [
        ["Field", "FieldNumber", "ParentField", "ParentFieldNumber"],
        ["Soil", "3001", "Earth", "30"],
        ["Rock", "3002", "Earth", "30"],
    ],
    "parents by row id": [
        ["id", "parent_id", "code", "name"],
        [1, 0, "30", "Earth"],
        [2, 1, "3001", "Soil"],
        [3, 1, "3002", "Rock"],
    ],
    "parents by name and number": [
        ["Field", "FieldNumber", "ParentField", "ParentFieldNumber"],
        ["Earth", "30", "", ""],
        ["Soil", "3001", "Earth", "30"],
        ["Rock", "3002", "Earth", "30"],
    ],
    "parents by name": [
        ["code", "name", "Broader term"],
        ["30", "Earth"],
        ["3001", "Soil", "Earth"],
        ["3002", "Rock", "Earth"],
    ],
    "staggered": [
        ["1297.0 Classification of research"],
        ["Division"],
        ["", "Group"],
        ["30", "Earth"],
        ["", "3001", "Soil"],
        ["", "3002", "Rock"],
    ],
    "a header that ends like a code's": [
        ["Field Code", "Field Name", "Valid"],
        ["30", "Earth", "Y"],
        ["3001", "Soil", "Y"],
        ["3002", "Rock", "N"],
    ],
    "no header": [["30", "Earth"], ["3001", "Soil"], ["3002", "Rock"]],
    "one column": [["2027年学科目录"], ["30 Earth"], ["  3001 Soil"], ["  3002 Rock"]],
    "named in the code's cell": [["申请代码"], ["30 Earth"], ["3001 Soil"], ["3002 Rock"], ["共三条"]],
}


@pytest.mark.parametrize("save", [delimited, xlsx])
@pytest.mark.parametrize("rows", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_in_which_lists_are_published(rows, save):
    assert read_taxonomy(save(rows)).nodes == [
        Node("30", "Earth"),
        Node("3001", "Soil", "30"),
        Node("3002", "Rock", "30"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        delimited([["code", "name", "belongs to"], ["E", "x", ""], ["S7", "y", "E"], ["NA", "z", "E"]]),
        delimited([["code", "name", "level"], ["E", "x", 1], ["S7", "y", 2], ["NA", "z", 2], ["F", "w", 1]]),
        delimited(
            [["一级代码", "一级名称", "二级代码", "二级名称"], ["E", "x", "S7", "y"], ["E", "x", "NA", "z"]]
        ),
        json.dumps(
            {"code": "E", "name": "x", "children": [{"code": "S7", "name": "y"}, {"code": "NA", "name": "z"}]}
        ).encode(),
    ],
    ids=["parents under any header", "levels", "NA", "nested"],
)
def test_codes_that_do_not_show_the_tree(content):
    assert outline(content).startswith("E>S7 E>NA")


def test_a_name_that_looks_like_a_header_is_still_a_name():
    assert (
        outline(delimited([["40", "Engineering"], ["4012", "Fluid"], ["4013", "Parenting"]]))
        == "40>4012 40>4013"
    )


def test_columns_and_sheets_can_be_named():
    rows = [["甲", "乙", "丙"], ["地学", "E", ""], ["土壤", "S7", "E"]]
    with pytest.raises(InputError, match=r"--taxonomy-column.*headers are: 甲, 乙, 丙"):
        read_taxonomy(xlsx(rows))
    assert outline(xlsx(rows), columns={"乙": "code", "甲": "name", "#3": "parent"}) == "E>S7"
    editions = xlsx(CLEAN, 新版=[CLEAN[0], ["09", "农学"]])
    with pytest.raises(InputError, match="Sheet1, 新版 each hold codes"):
        read_taxonomy(editions)
    assert outline(editions, sheet="新版") == "09"
    assert read_taxonomy(xlsx([["目录"], ["表1"]], 门类=CLEAN[:2], 全部=CLEAN)).nodes == MEANT


def test_codes_that_a_format_pads_are_read_as_shown():
    book = openpyxl.load_workbook(
        io.BytesIO(xlsx([CLEAN[0], [8, "工学"], [812, "计算机科学", 8, "算法；软件"]]))
    )
    book.active["A2"].number_format, book.active["A3"].number_format = "00", "0000"
    book.save(out := io.BytesIO())
    assert read_taxonomy(out.getvalue()).nodes == MEANT


TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:tree/> .
:08 a skos:Concept ; skos:prefLabel "Engineering"@en, "工学"@zh ; skos:narrower :c .
:c a skos:Concept ; skos:notation "0812" ; skos:prefLabel "计算机科学"@zh ;
   skos:altLabel "算法"@zh, "软件"@zh, "software"@en ."""


@pytest.mark.parametrize("syntax", ["turtle", "xml", "nt"])
def test_skos(syntax):
    import rdflib

    assert read_taxonomy(rdflib.Graph().parse(data=TURTLE).serialize(format=syntax).encode()).nodes == MEANT


def test_the_shape_shows_the_levels_and_a_path():
    assert shape(read_taxonomy(delimited(CLEAN))).splitlines() == [
        "The taxonomy has 2 codes in 2 levels (1 / 1).",
        "  Top level: 08 工学",
        "  A deepest path: 08 工学 > 0812 计算机科学",
    ]


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.lists(st.sampled_from(["01", "09", "10"]), max_size=3), min_size=1), st.randoms())
def test_prefixes_give_the_tree_in_any_order_of_rows(paths, random):
    meant = {"C" + "".join(path[:depth]): depth for path in paths for depth in range(len(path) + 1)}
    codes = random.sample(list(meant), len(meant))
    assert parents(without_parents(*codes)) == {code: code[:-2] if meant[code] else None for code in codes}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (without_parents("07", "0701", "0812", "081201"), "0812 would be at the top level"),
        (without_parents("07", "0701", "P1221"), "P1221 would be at the top level"),
        (without_parents("1", "1." * 9999), "row 3: code: it has more than"),
        (without_parents("1", "1.1", "2.1"), "2.1 would be at the top level"),
        (without_parents("010000", "010100", "010200", "020100"), "020100 would be at the top level"),
        (without_parents("110", "11011", "A", "B"), "what lies under A, B"),
        (xlsx([["code", "name"], [1, "x"], [1.9, "y"], [1.1, "z"]]), "1.1 may have lost a zero"),
        (xlsx([["code", "name"], [1, "x"], [1.01, "y"], [1.2, "z"]]), "1.2 may have lost a zero"),
        (f"{TURTLE} :c skos:broader :d . :d a skos:Concept .".encode(), "0812 has a second parent"),
        (TURTLE[:-9].encode(), "not sound Turtle"),
        (delimited([*CLEAN, ["0710", "生物", "07"]]), "row 4: 0710 is an orphan"),
        (delimited([*CLEAN, ["0812", "计算机", ""]]), "row 4: 0812 has a second parent"),
        (delimited([*CLEAN, ["A", "a", "B"], ["B", "b", "A"]]), "row 4: A is in a cycle"),
        (delimited([*CLEAN, ["详见附件"]]), "row 4: the name is empty"),
        (delimited([["code"], ["08"]]), "which their names"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tree_in_doubt_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_taxonomy(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"tree\.csv: No such file"):
        read_taxonomy(tmp_path / "tree.csv")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("计算机\n科学", "计算机科学"),
        ("Computer\r\n\tscience", "Computer science"),
        ("计算机科学\0", "计算机科学"),
    ],
)
def test_a_name_that_is_wrapped_or_padded_in_its_cell_is_one_line(typed, meant):
    content = delimited([*CLEAN[:2], ["0812", typed, "08", ""]])
    assert read_taxonomy(content).names == ["工学", meant]
