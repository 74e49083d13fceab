"""Characters that come along in pasting, and show as nothing, change nothing."""

import pytest

from files.saving import delimited
from grantpath.files.desks import read_desks
from grantpath.files.labelled import read_code_map, read_labelled
from grantpath.files.taxonomies import read_taxonomy

pytestmark = pytest.mark.parametrize("mark", "\xad\u200b\u200e\u202c\u2060\u2069\ufe0f", ids=ascii)


def pasted(mark, header, *rows):
    """The mark follows every character of every cell, and fills the empty ones."""
    return delimited(
        [[mark + "".join(own + mark for own in cell) for cell in row] for row in (header, *rows)]
    )


def test_in_a_code_list(mark):
    rows = [["A", "生命科学"], ["A01", "植物学"], ["", ""], ["B", "Life science"]]
    found = read_taxonomy(pasted(mark, ["代码", "名称"], *rows))
    assert found.nodes == read_taxonomy(delimited([["代码", "名称"], *rows])).nodes


def test_in_a_table_of_desks(mark, tree):
    content = pasted(mark, ["代码", "分管"], ["0710", "生命处"], ["0812", "信息处"])
    assert read_desks(content, tree) == {"0710": "生命处", "0812": "信息处"}


def test_in_a_code_map(mark):
    assert read_code_map(pasted(mark, ["old", "new"], ["A01", "B02"])) == {"A01": ["B02"]}


def test_in_ids_codes_and_decisions(mark, tree):
    header = ["编号", "标题", "申请代码", "复核后代码"]
    rows = [
        ["a1", "菌群", "0710", ""],
        ["a2", "算法", "0812", "无"],
        [""] * 4,
        ["a3", "编译", "0710", "0812"],
    ]
    labelled = read_labelled(pasted(mark, header, *rows), tree)
    assert [own.id for own in labelled.proposals] == ["a1", "a2", "a3"]
    assert labelled.ends == [[tree.index[code]] for code in ("0710", "0812", "0812")]
