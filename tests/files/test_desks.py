"""A table of desks: read, in the answers, and as a workbook's sheets."""

import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files.saving import FORMATS, GBK, delimited, xlsx
from grantpath import InputError, Predictor
from grantpath.desks import Desks
from grantpath.files.checking import check, read_call
from grantpath.files.desks import read_desks
from grantpath.files.writers import write_workbook
from tiny import tree as tree_of
from trees import QUICK

TREE = tree_of("A", "A1", "A2", "A3", "B", "B1", "B2", "B21", "B22", "C", "C1")
RICE, PIERS = "氮肥对水稻产量与稻米品质的影响", "混凝土桥墩与框架结构的抗震性能"


@QUICK
@given(
    st.dictionaries(st.sampled_from(TREE.codes), st.sampled_from(["一处", "Panel 2", "三组"]), min_size=1),
    st.sampled_from(list(FORMATS.values())),
    st.sampled_from([["code", "desk"], ["申请代码", "科学处"], ["Codes", "Programme officer"]]),
)
def test_any_table_is_read_in_any_format(assigned, write, header):
    assert read_desks(write([header, *map(list, assigned.items())]), TREE) == assigned


@pytest.mark.parametrize(
    "content",
    [
        GBK(
            [
                ["2027年分工"],
                ["序号", "代码", "学科名称", "分管", "电话"],
                [1, "A1～A3", "", " 一处 ", 1],
                [2, "b*", "", "二处", 2],
            ]
        ),
        delimited([["Who", "What"], ["一处", "A1; A2、A3"], ["二处", "B name of B"]]),
        delimited([["A1-A3", "一处"], ["B", "二处"]]),
        delimited(
            [["一级代码", "二级代码", "处室"], *(["A", f"A{n}", "一处"] for n in "123"), ["B", "", "二处"]]
        ),
        xlsx(
            [["desk", "code"], ["一处", "A1"], ["", "A2"], ["", "A3"], ["二处", "B"]], merged=[(1, 0, 3, 0)]
        ),
    ],
    ids=["dressed", "unknown headers", "no header", "levels", "merged"],
)
def test_tables_as_people_type_them(content):
    assert read_desks(content, TREE) == {"A1": "一处", "A2": "一处", "A3": "一处", "B": "二处"}


def test_every_faulty_row_is_named():
    rows = [
        ["A", "一处"],
        ["A", "二处"],
        ["Z9", "一处"],
        ["B", ""],
        ["B2-A1", "一处"],
        ["B（B1除外）", "一处"],
    ]
    with pytest.raises(InputError) as refusal:
        read_desks(delimited([["代码", "分管"], *rows]), TREE)
    causes = [
        "another desk in row 2",
        "unknown code Z9",
        "needs a desk",
        "no range",
        "a row with its own desk",
    ]
    faults = str(refusal.value).split("\n  ")[1:]
    assert [cause in fault for cause, fault in zip(causes, faults, strict=True)] == [True] * 5
    with pytest.raises(InputError, match="panel, officer could each be the desk"):
        read_desks(b"code,panel,officer\nA,x,y", TREE)


def desks_of(assigned, ends, **endings):
    """The probabilities are those of a single true path."""
    own = np.array([endings.get(code, 0) for code in TREE.codes], np.float32)
    nodes = np.array([own[subtree].sum() for subtree in TREE.subtrees])
    found = Desks(TREE, assigned)([TREE.index[code] for code in ends], nodes, own)
    return [(desk["name"], desk["probability"]) for desk in found]


def test_the_deeper_code_wins_and_probabilities_are_summed():
    assigned = {"B21": "x", "A": "x", "B": "y"}
    endings = {"A1": 0.2, "A2": 0.1, "B21": 0.1, "B22": 0.25, "B": 0.1, "B1": 0.15, "C1": 0.1}
    assert desks_of(assigned, ["A1", "B22", "B1", "C1"], **endings) == [("y", 0.5), ("x", 0.4)]
    assert desks_of({"B1": "x", "B2": "y"}, ["B"], **endings) == [("y", 0.35)]
    assert Desks(TREE, {"A1": "x", "B1": "x", "B2": "y"}).codes_without_desk == ["C", "A2", "A3"]


def test_a_workbook_has_each_row_at_its_desk_whatever_the_desks_are_called():
    farm, works = "=农学/林学: [一处]'", "History"
    long = {code: "很长的名字" * 8 + code for code in ("01", "02")}
    predictor = Predictor(threads=1, desks={"09": farm, "08": works} | long)
    rows = [
        ["a", RICE, "0901"],
        ["b", PIERS, "0901"],
        ["c", "水稻栽培与小麦育种", "0901; 0812"],
        ["d", "", ""],
    ]
    table = read_call(delimited([["id", "title", "declared_codes"], *rows]))
    write_workbook(out := io.BytesIO(), table, check(table, predictor, decisions={4: "0901; 0814"}))
    book = openpyxl.load_workbook(out)
    assert len(set(book.sheetnames)) == 10 and max(map(len, book.sheetnames)) <= 31
    assert book.sheetnames[5:7] == ["=农学-林学- -一处-", "History_2"]

    def listed(sheet, *columns):
        header, *lines = sheet.values
        return sorted(tuple(line[header.index(name)] for name in columns) for line in lines)

    assert listed(book["Transfers"], "id", "desk", "transfer_to") == [("b", farm, works)]
    assert listed(book["Joint reviews"], "id", "desk", "joint_with") == [("c", farm, works)]
    assert listed(book["History_2"], "id", "role") == [("b", "transfer_in"), ("c", "joint_review")]
    assert listed(book["No desk"], "id") == [("d",)]
    assert list(book["Loads"].values)[1:3] == [(farm, 3, 0, 1, 2, 0), (works, 0, 1, 0, 1, 1)]
    assert {cell.data_type for sheet in book for line in sheet for cell in line} <= set("snb")
