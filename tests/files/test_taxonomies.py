import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from files.saving import FORMATS, GBK, delimited, xlsx
from grantpath import InputError
from grantpath.files.taxonomies import read_taxonomy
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


def test_dotted_codes_part_only_at_dots():
    assert parents(without_parents("1", "1.1", "1.10", "10")) == {
        "1": None,
        "10": None,
        "1.1": "1",
        "1.10": "1",
    }


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.lists(st.sampled_from(["01", "09", "10"]), max_size=3), min_size=1), st.randoms())
def test_prefixes_give_the_tree_in_any_order_of_rows(paths, random):
    meant = {"C" + "".join(path[:depth]): depth for path in paths for depth in range(len(path) + 1)}
    codes = random.sample(list(meant), len(meant))
    assert parents(without_parents(*codes)) == {code: code[:-2] if meant[code] else None for code in codes}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (without_parents(1, 101, 2, 201, 10, 1001), "lost their leading zeros"),
        (without_parents(*[f"D{number}" for number in range(1, 12)]), "Add a parent column"),
        (delimited([*CLEAN, ["0710", "生物", "07"]]), "row 4: 0710 is an orphan"),
        (delimited([*CLEAN, ["0812", "计算机", ""]]), "row 4: 0812 has a second parent"),
        (delimited([*CLEAN, ["A", "a", "B"], ["B", "b", "A"]]), "row 4: A is in a cycle"),
        (delimited([*CLEAN, ["共两条"]]), "row 4: the name is empty"),
        (delimited([["code"], ["08"]]), "a column for name"),
        (b'[{"code": "08", "name": "x", "children": [{"code": "0812"}]}]', "nested children"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tree_in_doubt_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_taxonomy(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"tree\.csv: No such file"):
        read_taxonomy(tmp_path / "tree.csv")
