"""Which sheet, columns and rows of a call are read, whatever its headers say."""

import pytest

from files.saving import GBK, delimited, xls, xlsx
from grantpath import InputError
from grantpath.files.checking import read_call

TITLE, OTHER_TITLE = "肠道菌群与宿主的协同演化", "低功耗芯片的缓存结构设计"
ABSTRACT = "本项目比较不同宿主的核心菌群，追踪其来源，并分析两者协同演化的历史。"
ENGLISH = "We compare the core gut flora of many hosts, and trace where it came from."
SHEETS = pytest.mark.parametrize("save", [GBK, xlsx, xls])


def one_row(**cells):
    return delimited([["项目名称", *cells], [TITLE, *cells.values()]])


@pytest.mark.parametrize(
    "cells",
    [
        {"中文摘要": "", "英文摘要": ENGLISH, "结题摘要": ABSTRACT},
        {"Abstract": ENGLISH, "摘要（中文）": ABSTRACT},
        {"主要研究内容": ABSTRACT},
        {"摘要": "见附件", "Lay synopsis": ABSTRACT},
        {"摘要": ABSTRACT, "评审意见": ENGLISH},
    ],
    ids=lambda cells: "+".join(cells),
)
def test_the_abstract_is_found(read, cells):
    assert read(one_row(**cells))[0][3].removeprefix("见附件\n") == ABSTRACT


def test_another_abstract_stands_in_where_the_first_is_empty(read):
    content = delimited(
        [["标题", "结题摘要", "中文摘要"], ["甲", "结题所写的内容", ABSTRACT], ["乙", ABSTRACT, "无"]]
    )
    assert [found[3] for found in read(content)] == [ABSTRACT] * 2


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ({"申请代码1（必填）": "0710", "申请代码2": "0812"}, ["0710", "0812"]),
        ({"申请代码": "0710", "申请代码（名称）": "某个学科"}, ["0710"]),
        ({"X9": "0710", "Y": "0812 计算机科学与技术"}, ["0710", "0812"]),
        ({"申请代码": "", "归口": "0812"}, ["0812"]),
        ({"所属学科": 812}, ["0812"]),
        ({"code": "0812"}, ["0812"]),
        ({"研究领域": "0812 计算机科学与技术"}, ["0812"]),
        ({"model": "0812"}, ["0812"]),
        ({"predicted_codes": "0812", "alternatives": "0710"}, []),
        ({"大类": "08", "小类": "0812"}, ["0812"]),
        ({"申请代码": "0812", "学科门类": "08", "等级": "A", "月份": "07"}, ["0812"]),
        ({"年限": 1, "经费": 80, "Note": "A study", "日期": "2027-01-08"}, []),
        ({"codes": "0812"}, []),
    ],
    ids=lambda value: "+".join(value),
)
def test_the_codes_are_found_and_nothing_else_is_taken_for_them(read, cells, codes):
    assert read(one_row(**cells))[0][-1] == codes


def test_a_second_code_that_first_shows_far_down_is_not_missed(read):
    rows = [["标题", "甲", "乙"], *[[TITLE, "0710", ""]] * 300, [TITLE, "0710", "0812"]]
    assert read(delimited(rows))[-1][-1] == ["0710", "0812"]


@pytest.mark.parametrize(
    ("cells", "field"),
    [
        ({"F7": ABSTRACT}, "abstract"),
        ({"评审意见摘要": ABSTRACT}, "abstract"),
        ({"申请人简介": ABSTRACT}, "abstract"),
        ({"申请代码": "0710", "其他": "0812"}, "declared_codes"),
        ({"专家学科": "0812"}, "declared_codes"),
        ({"F7": 812}, "declared_codes"),
        ({"F7": "08"}, "declared_codes"),
        ({"F7": "建议转0812"}, "declared_codes"),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_a_column_in_doubt_is_asked_about_and_either_answer_settles_it(read, cells, field):
    header = list(cells)[-1]
    with pytest.raises(InputError, match=f"--column '{header}={field}'") as refusal:
        read(one_row(**cells))
    assert ABSTRACT not in str(refusal.value)
    assert read(one_row(**cells), columns={header: field}) != read(one_row(**cells), columns={header: ""})


def test_titles_under_an_unknown_header_are_asked_about(read):
    content = delimited([["F1", "摘要", "依托单位"], [TITLE, ABSTRACT, "某某大学生命科学与技术学院"]])
    with pytest.raises(InputError, match=r"^.*--column 'F1=title'.*$"):
        read(content)


def test_a_table_on_its_side_is_refused_without_its_text(read):
    with pytest.raises(InputError, match="#2") as refusal:
        read(delimited([["项目名称", f"{TITLE}研究"], ["摘要", ABSTRACT]]))
    assert TITLE not in str(refusal.value)


def test_headers_can_be_mapped_by_name_or_place_or_left_unread(read):
    content = delimited([["title", "课题简述", "Name of it", "id"], ["Dr", "研究菌群", "菌群", "7"]])
    columns = {"#2": "abstract", "name of IT": "title", "id": ""}
    assert read(content, columns=columns) == [(None, "菌群", [], "研究菌群", [])]


@SHEETS
def test_a_file_without_a_header_keeps_its_first_row(read, save):
    content = save([[TITLE, ABSTRACT, "0710"], [OTHER_TITLE, ABSTRACT, "0812"]])
    with pytest.raises(InputError, match="'#2=abstract'"):
        read(content)
    found = read(content, columns={"#1": "title", "#2": "abstract"})
    assert [(own[1], own[-1]) for own in found] == [(TITLE, ["0710"]), (OTHER_TITLE, ["0812"])]


def test_every_column_of_keywords_is_read_and_one_id(read):
    cells = {"项目编号": "", "受理号": "S1", "批准号": "P1", "关键词1（必填）": "菌群", "关键词2": "宿主"}
    assert read(one_row(**cells))[0][:3] == ("S1", TITLE, ["菌群", "宿主"])


CALL = [["编号", "项目名称", "申请代码"], ["1", TITLE, "0710"]]


@pytest.mark.parametrize(
    "other",
    [
        [["申请代码", "名称"], ["0801", "力学"], ["0812", "计算机科学与技术"]],
        [["学科代码", "名称", "编号"], ["9901", "另一套学科", 1]],
        [["填表说明"], ["摘要", "不超过400字"]],
        CALL[:1],
    ],
    ids=["codes", "other codes", "instructions", "template"],
)
def test_the_sheet_with_the_proposals_is_found(read, other):
    assert read(xlsx(other, 申请=CALL, 旧=CALL, hidden=["旧"])) == read(xlsx(CALL))


def test_a_sheet_of_codes_is_not_checked_in_place_of_proposals_with_unknown_headers(read):
    content = xlsx([["申请代码", "名称"], ["0801", "力学"]], 申请=[["甲", "乙"], [TITLE, "0710"]])
    with pytest.raises(InputError, match="no header names"):
        read(content)
    assert read(content, columns={"甲": "title"})[0][1:] == (TITLE, [], "", ["0710"])


def test_a_second_sheet_of_titles_is_asked_about(read):
    content = xlsx(CALL, 二批=[["标题"], [OTHER_TITLE]])
    with pytest.raises(InputError, match="Sheet1, 二批 each hold"):
        read(content)
    assert read(content, sheet="二批")[0][1] == OTHER_TITLE


BOTH = [("1", TITLE, [], "", ["0710", "0812"]), ("2", OTHER_TITLE, [], "", ["0812"])]
FIRST, SECOND = ["1", TITLE, "0710", "0812"], ["2", OTHER_TITLE, "0812", ""]
HEADER = ["编号", "项目名称", "申请代码1", "申请代码2"]
ARRANGEMENTS = {
    "labels below": [["编号", "项目名称", "申请代码", ""], ["", "", "第一", "第二"], FIRST, SECOND],
    "labels below, unmerged": [
        ["编号", "项目名称", "申请代码", "申请代码"],
        ["编号", "项目名称", 1, 2],
        FIRST,
        SECOND,
    ],
    "groups above": [["基本信息", "", "申请代码", ""], ["编号", "项目名称", "主", "辅"], FIRST, SECOND],
    "units": [HEADER, ["", "", "（必填）", "（选填）"], FIRST, SECOND],
    "export details": [["Title", "Call 2027"], ["Exported", "today"], HEADER, FIRST, SECOND],
    "totals and notes": [
        HEADER,
        FIRST,
        ["小计", "1项"],
        SECOND,
        ["", "合 计：2 项"],
        ["注：以上为初审结果"],
        ["", "总计（共2项）"],
        ["", "负责人签字："],
    ],
    "two tables": [
        HEADER,
        FIRST,
        [],
        ["二、青年项目"],
        ["学科代码", "经费", "课题名称", "编号"],
        ["0812", 9, OTHER_TITLE, "2"],
    ],
}


@SHEETS
@pytest.mark.parametrize("rows", ARRANGEMENTS.values(), ids=ARRANGEMENTS)
def test_every_row_is_read_or_named_as_skipped(read, rows, save):
    assert read(save(rows)) == BOTH
    table = read_call(save(rows))
    accounted = [*table.skipped, *(row.number for row in [*table, *table.header.rows])]
    assert sorted(accounted) == [number for number, row in enumerate(rows, 1) if row]


def test_a_first_table_with_fewer_columns_is_not_taken_for_a_heading(read):
    rows = [["项目名称", "负责人"], [TITLE, "某某"], [], HEADER, SECOND]
    assert [found[1] for found in read(delimited(rows))] == [TITLE, OTHER_TITLE]


def test_merged_cells(read):
    rows = [HEADER[:3], ["一、面上项目"], FIRST[:3], ["", "", "0812"], SECOND[:3], ["3", "第三项", ""]]
    content = xlsx(rows, merged=[(1, 0, 1, 2), (2, 0, 3, 0), (2, 1, 3, 1), (4, 2, 5, 2)])
    assert read(content) == [*BOTH, ("3", "第三项", [], "", ["0812"])]
    page = (
        f"<table><tr><th>编号<th>标题<th>申请代码<tr><td rowspan=2>1<td rowspan=2>{TITLE}<td>0710<tr><td>0812"
    )
    assert read(page.encode()) == BOTH[:1]


@pytest.mark.parametrize(
    "title", ["合计数据的隐私保护", "Total synthesis of taxol", "Abstract interpretation"]
)
def test_a_title_that_starts_like_a_total_or_a_header_is_a_proposal(read, title):
    assert [found[1] for found in read(delimited([["title"], [TITLE], [title]]))] == [TITLE, title]


def test_the_word_abstract_in_the_place_of_one_does_not_start_a_new_table(read):
    rows = [["title", "abstract"], ["Gut flora", "Abstract"], [TITLE, ABSTRACT]]
    assert [found[1] for found in read(delimited(rows))] == ["Gut flora", TITLE]
