"""A checked workbook: its worklist and near-copies, its decisions, and its way into training."""

import io

import openpyxl
import pytest

from files.saving import delimited, xlsx
from grantpath import InputError
from grantpath.files.checking import check, read_call
from grantpath.files.labelled import read_labelled
from grantpath.files.writers import WRITERS

RICE, PIERS, LAW = (
    "氮肥对水稻产量与稻米品质的影响",
    "混凝土桥墩与框架结构的抗震性能",
    "刑事诉讼中非法证据排除规则研究",
)
ROWS = [
    ["a", RICE, "0901"],
    ["b", PIERS, "0301"],
    ["c", LAW, "0899"],
    ["d", "", "0812"],
    ["e", "肺癌转移", ""],
]
CALL = [["编号", "项目名称", "申请代码"], *ROWS]


@pytest.fixture
def checked(predictor):
    def checked(content, suffix=".xlsx", **options):
        table = read_call(content, taxonomy=predictor.taxonomy)
        WRITERS[suffix](out := io.BytesIO(), table, check(table, predictor, **options))
        return out.getvalue()

    return checked


@pytest.fixture
def labels(predictor):
    def labels(source):
        found = read_labelled(source, predictor.taxonomy)
        codes = [[predictor.taxonomy.codes[end] for end in ends] for ends in found.ends]
        return [(own.id, *codes[row]) for row, own in enumerate(found.proposals)]

    return labels


def test_the_worklist_is_sorted_and_leads_back_to_rows_that_kept_their_order(checked):
    own, worklist = openpyxl.load_workbook(io.BytesIO(checked(xlsx(CALL), budget=2)))
    assert [row[0] for row in own.values] == [row[0] for row in CALL]
    assert "前 2 行" in worklist["A1"].value and "估计" in worklist["A1"].value
    error, *ranked = list(worklist.values)[4:]
    assert (error[0], error[2], ranked[-1][2]) == (None, "d", "a")
    assert [row[4] for row in ranked] == sorted((row[4] for row in ranked), reverse=True)
    assert all(own.cell(row[1], 1).value == row[2] for row in ranked)
    assert worklist["B5"].hyperlink.location == "'Sheet1'!A5"


def test_near_copies_name_each_other_and_like_titles_do_not(predictor):
    abstract = "在田间筛选淹水条件下出苗整齐的种质，配合栽培试验，解析耐淹性状，选育适合直播的高产水稻品种。"
    rows = [
        ["a", "直播水稻的耐淹品种选育", abstract],
        ["b", "转录因子调控拟南芥低温应答的分子机制", ""],
        ["c", "", ""],
        ["d", "耐淹稻种资源的发掘", f"<p>{abstract}</p>"],
        ["e", "转录因子调控番茄果实成熟的分子机制", ""],
        ["f", "", ""],
    ]
    a, b, _, d, e, _ = (
        item.result for item in check(read_call(xlsx([["id", "title", "abstract"], *rows])), predictor)
    )
    assert (a["duplicates"], d["duplicates"]) == ([{"row": 5, "id": "d"}], [{"row": 2, "id": "a"}])
    assert a["needs_review"] and "duplicate" in d["review_reasons"]
    assert "duplicates" not in b | e


def test_a_row_names_ten_of_its_many_copies(predictor):
    answers = [item.result for item in check(read_call(delimited([["title"], *[[RICE]] * 30])), predictor)]
    assert [other["row"] for other in answers[1]["duplicates"]] == [2, *range(4, 13)]
    assert {len(answer["duplicates"]) for answer in answers} == {10}


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".parquet"])
@pytest.mark.parametrize(
    "top",
    [
        [CALL[0]],
        [["id", "title", "declared_codes"]],
        [["编号", "项目名称", "申请代码", ""], ["", "", "代码1", "代码2"]],
    ],
    ids=["Chinese", "English", "two rows"],
)
def test_decisions_outlast_another_check_and_reach_training(checked, labels, suffix, top):
    once = checked(xlsx([*top, *ROWS]), suffix, decisions={len(top) + 2: "0814", len(top) + 5: "1001；0710"})
    twice = checked(once, suffix)
    assert read_call(twice).header.names == read_call(once).header.names
    assert labels(once) == labels(twice) == [("a", "0901"), ("b", "0814"), ("e", "1001", "0710")]


def test_a_workbook_that_staff_worked_in_is_brought_up_to_date(checked, labels):
    book = openpyxl.load_workbook(io.BytesIO(checked(xlsx(CALL))))
    sheet, last = book.active, book.active.max_column
    sheet.cell(4, last, 301)
    sheet.insert_cols(6)
    sheet["F1"], sheet["F3"], sheet["C3"] = "备注", "已致电", "0814"
    book.create_sheet("笔记").print_area = "A1:B2"
    book.active = 1
    book.save(saved := io.BytesIO())
    book = openpyxl.load_workbook(io.BytesIO(again := checked(saved.getvalue())))
    assert (book.sheetnames, book.active.title) == (["Sheet1", "笔记", "复核清单"], "Sheet1")
    assert book["笔记"].print_area.endswith("$B$2")
    row = dict(zip(*list(book.active.values)[0:3:2], strict=True))
    assert (len(row), row["备注"]) == (last + 1, "已致电")
    assert row["核对详情 (verdict_details)"].startswith("0814")
    assert labels(again) == [("a", "0901"), ("b", "0814"), ("c", "0301")]


@pytest.mark.parametrize("cell", ["G5", "N5"], ids=["status", "beside"])
def test_a_worklist_that_was_written_on_is_kept_and_named(checked, predictor, cell):
    book = openpyxl.load_workbook(io.BytesIO(checked(xlsx(CALL))))
    book["复核清单"][cell] = "0814"
    book.save(saved := io.BytesIO())
    assert "lists_written_on" in [
        note.code for note in read_labelled(saved.getvalue(), predictor.taxonomy).notes
    ]
    book = openpyxl.load_workbook(io.BytesIO(checked(saved.getvalue())))
    assert (book.sheetnames[1:], book["复核清单"][cell].value) == (["复核清单", "复核清单_2"], "0814")


def test_a_users_own_columns_are_never_taken_for_ours(checked):
    rows = [["title", "model", "predicted_codes", "Decision"], [RICE, "mine", "x", "funded"]]
    _, line = checked(checked(delimited(rows), ".csv"), ".csv").decode().splitlines()
    assert line.startswith(f"{RICE},mine,x,funded,09")


def test_copies_of_a_call_are_taken_once_with_everyones_decisions(checked, labels, tmp_path):
    call = xlsx(CALL[:3])
    (tmp_path / "call.xlsx").write_bytes(call)
    (tmp_path / "desk-1.xlsx").write_bytes(checked(call, decisions={3: "0814"}))
    (tmp_path / "desk-2.xlsx").write_bytes(checked(call, decisions={2: "0903"}))
    assert labels(tmp_path) == [("a", "0903"), ("b", "0814")]
    (tmp_path / "desk-3.xlsx").write_bytes(checked(call, decisions={2: "0901", 3: "同意"}))
    with pytest.raises(InputError, match=r"desk-2.xlsx has another decision.*\n.*unknown code 同意"):
        labels(tmp_path)


def test_a_decision_on_no_row_is_refused(checked):
    with pytest.raises(InputError, match="no proposal in rows 1, 9"):
        checked(xlsx(CALL), decisions={1: "0901", 2: "0901", 9: "0901"})
