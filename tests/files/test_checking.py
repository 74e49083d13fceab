"""A file through the starter model, and out again in each format."""

import csv
import datetime
import json
import stat
import tracemalloc
from collections import deque

import openpyxl
import pyarrow.parquet
import pytest

from files.saving import delimited, json_lines, parquet, xlsx
from grantpath import InputError
from grantpath.files.calls.summary import Summary, outcome
from grantpath.files.checking import check, read_call
from grantpath.files.writers import save


@pytest.fixture
def checked(predictor, tmp_path):
    def checked(content, suffix, **defaults):
        table = read_call(content)
        save(out := tmp_path / f"out{suffix}", table, check(table, predictor, **defaults))
        return out

    return checked


def test_answers_are_those_of_the_predictor_and_a_bad_row_keeps_its_place(checked, predictor, call):
    first, bad, last = map(json.loads, checked(xlsx(call), ".jsonl").read_bytes().splitlines())
    assert [first, last] == predictor.predict_many(
        [
            {"id": "a", "title": call[2][1], "keywords": call[2][2]},
            {"id": "c", "title": call[5][1], "keywords": call[5][2], "declared_codes": ["0702"]},
        ]
    )
    assert bad["id"] == "b"
    assert bad["error"]["detail"].startswith("row 5: at least one of title")
    assert json.loads(checked(xlsx(call), ".json").read_bytes()) == [first, bad, last]


def test_a_rows_own_options_win_over_the_files(checked):
    rows = [["id", "title", "within", "top_k", "explain"], [1, "水稻栽培", ["08"], 1, True]]
    content = json_lines([*rows, [2, "水稻栽培", None, None, None]])
    own, plain = json.loads(checked(content, ".json", within=["09"], top_k=0).read_bytes())
    assert (own["id"], own["paths"][0]["code"][:2], len(own["alternatives"])) == (1, "08", 1)
    assert (plain["paths"][0]["code"][:2], plain["alternatives"]) == ("09", [])
    assert "evidence" in own["paths"][0]
    assert "evidence" not in plain["paths"][0]


@pytest.mark.parametrize(("options", "cause"), [({"within": ["9999"]}, "9999"), ({"top_k": -1}, "top_k")])
def test_a_bad_option_is_refused_once_and_not_in_every_row(predictor, call, options, cause):
    with pytest.raises(InputError, match=cause):
        check(read_call(xlsx(call)), predictor, **options)


def test_a_workbook_keeps_each_cell_in_its_place_and_type(checked, call):
    call[4][4] = datetime.datetime(2027, 3, 1, 9, 30)
    sheet = openpyxl.load_workbook(checked(xlsx(call), ".xlsx", explain=True)).active
    rows = [["" if cell is None else cell for cell in row] for row in sheet.values]
    assert [row[: len(own)] for row, own in zip(rows, call, strict=True)] == call
    assert sheet["F3"].data_type == "s"
    rice = dict(zip(rows[1], rows[5], strict=True))
    assert rice["推荐代码 (predicted_codes)"].startswith("09")
    assert "农学 > " in rice["推荐学科 (predicted_paths)"]
    assert 0 < rice["首选概率 (probability)"] <= 1
    assert rice["核对结果 (verdict)"] == "不符 (disagrees)"
    assert rice["需要复核 (needs_review)"] is True
    assert "水稻" in rice["依据词 (evidence)"]
    assert rows[4][rows[1].index("错误 (error)")].startswith(
        "项目名称、关键词、摘要和研究方向至少要有一项 (row 5:"
    )


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".TSV", "\t")])
def test_text_files_open_in_excel_without_running_formulae(checked, call, suffix, separator):
    written = checked(delimited(call), suffix).read_text(encoding="utf-8")
    assert written.startswith("\ufeff2027")
    rows = list(csv.reader(written.splitlines(), delimiter=separator))
    assert [row[4:6] for row in rows[2:]] == [["58.5", "'=1+1"], [], ["20", "'@SUM(A1)"], ["-3", call[5][5]]]


def test_text_files_keep_the_rows_that_were_skipped(checked):
    rows = [
        ["清单"],
        ["编号", "项目名称"],
        ["1", "水稻栽培"],
        [],
        ["项目名称", "编号"],
        ["桥梁抗震", "2"],
        ["合计", "2"],
    ]
    written = list(csv.reader(checked(delimited(rows), ".csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [[cell for cell in row[:2] if cell] for row in written] == rows
    assert [len(row) > 2 for row in written] == [False, True, True, False, True, True, False]
    assert written[1][2:] == written[4][2:]


def test_levels_that_do_not_nest_get_a_prediction_and_a_review(predictor):
    table = read_call(
        delimited([["标题", "一级代码", "二级代码"], ["氮肥对水稻产量与稻米品质的影响", "07", "0901"]])
    )
    [(_, _, answer)] = check(table, predictor)
    assert answer["paths"][0]["code"].startswith("09")
    assert (answer["needs_review"], answer["declared"][-1]["code"]) == (True, "07 > 0901")


def test_codes_are_found_by_content_even_if_the_file_was_opened_without_the_model(predictor):
    [(_, _, answer)] = check(read_call("标题,X\n水稻栽培,0901".encode()), predictor)
    assert [declared["code"] for declared in answer["declared"]] == ["0901"]


RICE = "氮肥对水稻产量与稻米品质的影响"


@pytest.mark.parametrize(
    ("rows", "start", "outcomes"),
    [
        ([[RICE]], "No declared codes were checked: no column", None),
        ([[RICE, ""], ["ᚠᚢᚦᚨᚱᚲ", "0901"]], "No declared codes were checked: no row", None),
        (
            [[RICE, "0301"], [RICE, "0899"], ["的", "0901"], ["", "0901"]],
            "Checked the declared codes of 2 of 4 rows: 1 with a declared code that disagrees, 1 with an "
            "unknown declared code. Not checked: 0 with no declared code, 1 with a code that the model "
            "cannot judge, 1 with an error.",
            ["disagrees", "unknown_code", "needs_review", "error"],
        ),
    ],
    ids=["no column", "nothing to judge", "some"],
)
def test_the_summary_starts_with_what_was_checked(predictor, rows, start, outcomes):
    table = read_call(delimited([["标题", "申请代码"][: len(rows[0])], *rows]))
    checked = check(table, predictor)
    summary = Summary(table)
    found = [outcome(result) for *_, result in summary.counting(checked)]
    assert " ".join(summary.verdicts()).startswith(start)
    assert found == outcomes if outcomes else "agrees" not in found


@pytest.mark.parametrize(("given", "earlier", "made"), [(0o600, None, 0o600), (0o640, 0o666, 0o640)])
def test_a_result_is_no_more_open_than_its_input(predictor, call, tmp_path, given, earlier, made):
    (path := tmp_path / "call.csv").write_bytes(delimited(call))
    path.chmod(given)
    out = tmp_path / "out.csv"
    if earlier:
        out.touch()
        out.chmod(earlier)
    save(out, table := read_call(path), check(table, predictor))
    assert stat.S_IMODE(out.stat().st_mode) == made


def test_parquet_keeps_its_column_types(checked):
    rows = [["id", "title", "keywords", "due"], [7, "水稻栽培", ["水稻"], datetime.date(2027, 3, 1)]]
    [row] = pyarrow.parquet.read_table(checked(parquet(rows), ".parquet")).to_pylist()
    assert list(row.values())[:4] == rows[1]
    assert row["predicted_codes"].startswith("09")


def test_a_checked_file_can_be_checked_again_and_stray_cells_are_kept(checked):
    once = checked(b"title,,note,note\nrice,a,b,c,stray", ".csv").read_bytes()
    [row] = pyarrow.parquet.read_table(checked(once, ".parquet")).to_pylist()
    assert list(row.values())[:5] == ["rice", "a", "b", "c", "stray"]
    assert (row["error"], "error_2" in row) == (None, False)  # its header now reaches over the stray cell


def test_a_cell_that_excel_cannot_hold_is_reported(predictor, tmp_path):
    table = read_call(delimited([["title", "note"], ["rice", "x" * 40_000]]))
    save(tmp_path / "out.xlsx", table, check(table, predictor))
    assert "cut, the first in row 2" in table.notes[-1]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".parquet", ".jsonl"])
def test_an_interrupted_run_leaves_the_earlier_file_whole(predictor, call, tmp_path, suffix):
    def interrupted():
        yield from check(table, predictor)
        raise KeyboardInterrupt

    table, out = read_call(xlsx(call)), tmp_path / f"out{suffix}"
    out.write_text("earlier")
    out.chmod(0o600)
    with pytest.raises(KeyboardInterrupt):
        save(out, table, interrupted())
    assert (out.read_text(), list(tmp_path.iterdir())) == ("earlier", [out])
    save(out, table, check(table, predictor))
    assert out.read_bytes() != b"earlier"
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


@pytest.mark.parametrize("write", [delimited, json_lines])
def test_memory_does_not_grow_with_the_file(predictor, tmp_path, write):
    def peak(rows):
        (path := tmp_path / "call").write_bytes(write([["title", "note"], *[["水稻", "x" * 4000]] * rows]))
        table = read_call(path)
        tracemalloc.start()
        deque(check(table, predictor), maxlen=0)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(1600) < 1.5 * peak(550)


@pytest.mark.parametrize(
    "headers",
    [
        "申请代码2,申请代码1",
        "申请代码2,申请代码",
        "第二申请代码,第一申请代码",
        "副申请代码,主申请代码",
        "Application code 2,Application code 1",
    ],
)
def test_the_first_code_is_known_by_its_header_and_not_its_place(predictor, headers):
    [item] = check(read_call(f"title,{headers}\n刑事诉讼证据规则,0812,0301\n".encode()), predictor)
    assert [found["code"] for found in item.result["declared"]] == ["0301", "0812"]
