"""The user's workbook comes back as it was, with the answers beside its table."""

import io
import re
import subprocess
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt

from files.saving import delimited, zipped
from grantpath import InputError
from grantpath.files.checking import check, read_call
from grantpath.files.writers import write_workbook
from servers import PATIENCE, program

ROWS = [
    ["编号", "项目名称", "申请代码", "评审意见", "比例"],
    [123, "氮肥对水稻产量的影响", "0702", "内部意见", 0.35],
    [124, "混凝土桥墩的抗震性能", "0814", "内部意见", 0.2],
]


@pytest.fixture(scope="module")
def checked(predictor):
    def checked(content):
        table = read_call(content)
        write_workbook(out := io.BytesIO(), table, check(table, predictor))
        return out.getvalue(), table.notes

    return checked


def dressed_xlsx():
    with xlsxwriter.Workbook(out := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("说明").write(0, 0, "不要外传")
        sheet = book.add_worksheet("申请")
        sheet.add_table(0, 0, 2, 4, {"data": ROWS[1:], "columns": [{"header": name} for name in ROWS[0]]})
        sheet.write(1, 0, 123, book.add_format({"num_format": "000000"}))
        sheet.write_formula(1, 4, "=0.7/2", book.add_format({"num_format": "0%", "bold": True}), 0.35)
        sheet.write_blank(1, 7, None, book.add_format({"border": 1}))
        sheet.set_column(3, 3, None, None, {"hidden": True})
        sheet.set_column("F:XFD", None, None, {"hidden": True})
        sheet.set_row(2, None, None, {"hidden": True})
        sheet.write_comment(1, 1, "批注")
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=申请!$E$2:$E$3"})
        sheet.insert_chart("B6", chart)
        book.add_worksheet("名单").hide()
    return out.getvalue()


def dressed_xls():
    book = xlwt.Workbook()
    book.add_sheet("说明").write(0, 0, "不要外传")
    sheet = book.add_sheet("申请")
    styles = {(1, 0): xlwt.easyxf("", "000000"), (1, 4): xlwt.easyxf("font: bold on", "0%")}
    for line, row in enumerate(ROWS):
        for place, cell in enumerate(row):
            sheet.write(line, place, cell, styles.get((line, place), xlwt.Style.default_style))
    sheet.col(3).hidden = sheet.row(2).hidden = True
    book.add_sheet("名单").visibility = 1
    book.save(out := io.BytesIO())
    return out.getvalue()


def assert_as_it_was(content):
    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    assert [(own.title, own.sheet_state) for own in book] == [
        ("说明", "visible"),
        ("申请", "visible"),
        ("名单", "hidden"),
        ("复核清单", "visible"),
    ]
    sheet = book["申请"]
    assert [list(row[:5]) for row in sheet.values][:3] == ROWS
    assert (sheet["A2"].number_format, sheet["E2"].number_format, sheet["E2"].font.b) == (
        "000000",
        "0%",
        True,
    )
    assert sheet.column_dimensions["D"].hidden and sheet.row_dimensions[3].hidden
    assert not sheet.column_dimensions["F"].hidden
    assert (sheet["F1"].value, sheet["F2"].value[:2], sheet["F3"].value[:2]) == (
        "推荐代码 (predicted_codes)",
        "09",
        "08",
    )
    assert sheet["F2"].fill.fgColor.rgb == "FFFFF3D6"


@pytest.mark.parametrize("dressed", [dressed_xlsx, dressed_xls])
def test_sheets_formats_and_hidden_parts_stay(checked, dressed):
    assert_as_it_was(checked(dressed())[0])


def test_every_other_part_is_the_same_and_the_excel_table_takes_in_the_answers(checked):
    before, after = (zipfile.ZipFile(io.BytesIO(own)) for own in (dressed_xlsx(), checked(dressed_xlsx())[0]))
    assert before.namelist() == after.namelist()[:-1]
    for name in filter(re.compile("chart|drawing|comment|sharedStrings|sheet[13]").search, before.namelist()):
        assert before.read(name) == after.read(name)
    sheet = openpyxl.load_workbook(after.fp)["申请"]
    [table] = sheet.tables.values()
    assert sheet["E2"].value == "=0.7/2"
    assert table.column_names == [cell.value for cell in sheet[table.ref][0]]
    assert (table.column_names[-1], table.autoFilter.ref) == (
        sheet.cell(1, sheet.max_column).value,
        table.ref,
    )


def test_libreoffice_opens_the_results_and_its_own_formats_are_read(checked, tmp_path):
    def converted(suffix, *names):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [
            program("soffice"),
            profile,
            "--headless",
            "--convert-to",
            suffix,
            "--outdir",
            "out",
            *names,
        ]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=PATIENCE)
        return [(tmp_path / "out" / name).with_suffix(f".{suffix}").read_bytes() for name in names]

    made = [checked(content)[0] for content in (dressed_xlsx(), dressed_xls(), delimited(ROWS))]
    for name, content in zip("abcd", [*made, dressed_xlsx()], strict=True):
        (tmp_path / f"{name}.xlsx").write_bytes(content)
    *results, filtered, saved_again = converted("xlsx", "a.xlsx", "b.xlsx", "c.xlsx", "d.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(filtered)).active
    assert sheet.auto_filter.ref == sheet.dimensions  # so sorting takes the answers along
    for content in [*results, checked(saved_again)[0]]:
        assert_as_it_was(content)
    # Nothing tells which columns of an .ods file are hidden, so none that was unread may show.
    content, notes = checked(*converted("ods", "d.xlsx"))
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [sheet.column_dimensions[letter].hidden for letter in "ADF"] == [False, True, False]
    assert [note.code for note in notes[-2:]] == ["values_copied", "unread_hidden"]


@pytest.mark.parametrize(("style", "hidden"), [("display:none", ["B"]), ("", [])])
def test_a_column_that_a_web_page_hides_stays_hidden(checked, style, hidden):
    content, _ = checked(f"<table><tr><td>标题<td style='{style}'>意见<tr><td>水稻<td>内部".encode())
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [letter for letter, column in sheet.column_dimensions.items() if column.hidden] == hidden


def test_a_workbook_that_can_be_read_but_not_edited_is_named_as_damaged(checked):
    plain = zipfile.ZipFile(io.BytesIO(dressed_xlsx()))
    parts = {name: plain.read(name) for name in plain.namelist()} | {"xl/tables/table1.xml": b"<table"}
    with pytest.raises(InputError, match="damaged"):
        checked(zipped(parts))


def test_a_formula_beside_the_table_is_not_overwritten(checked):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row[:3])
    book.active["E3"] = '=IF(A3>0,"","x")'
    book.save(out := io.BytesIO())
    sheet = openpyxl.load_workbook(io.BytesIO(checked(out.getvalue())[0])).active
    assert (sheet["E3"].value, sheet["F1"].value) == ('=IF(A3>0,"","x")', "推荐代码 (predicted_codes)")


def test_macros_are_left_out_and_it_says_so(checked):
    plain = zipfile.ZipFile(io.BytesIO(dressed_xlsx()))
    parts = {name: plain.read(name) for name in plain.namelist()} | {"xl/vbaProject.bin": b"macros"}
    types = "[Content_Types].xml"
    parts[types] = parts[types].replace(
        b"openxmlformats-officedocument.spreadsheetml.sheet.", b"ms-excel.sheet.macroEnabled."
    )
    content, notes = checked(zipped(parts))
    result = zipfile.ZipFile(io.BytesIO(content))
    assert (result.namelist()[:-1], notes[-1].code) == (plain.namelist(), "macros_dropped")
    assert b"macroEnabled" not in result.read(types)


def test_control_characters_do_not_break_the_workbook(checked):
    content, _ = checked(delimited([["title", "declared_codes"], ["rice\x01", "<b>\x02x"]]))
    assert "<b>\ufffdx" in [*openpyxl.load_workbook(io.BytesIO(content)).active.values][1][8]
