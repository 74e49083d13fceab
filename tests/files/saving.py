"""Saves rows, the first of them a header, in the ways that people and programs do."""

import csv
import io
import json
from functools import partial

import pyarrow
import pyarrow.parquet
import xlsxwriter
import xlwt


def delimited(rows, separator=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx(rows, corner=(0, 0), hidden=(), **other_sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(
        out, {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        for name, content in {"Sheet1": rows, **other_sheets}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content, corner[0]):
                sheet.write_row(number, corner[1], row)
            if name in hidden:
                sheet.hide()
    return out.getvalue()


def xls(rows):
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell)
    book.save(out)
    return out.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def json_lines(rows):
    return "".join(json.dumps(record) + "\n" for record in records(rows)).encode()


def parquet(rows):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(rows)), out)
    return out.getvalue()


FORMATS = {
    "csv": delimited,
    "bom": partial(delimited, encoding="utf-8-sig"),
    "unicode text": partial(delimited, separator="\t", encoding="utf-16"),
    "semicolons": partial(delimited, separator=";"),
    "all quoted": partial(delimited, quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "xlsx": xlsx,
    "xlsx off the corner": partial(xlsx, corner=(3, 2)),
    "xls": xls,
    "json": lambda rows: json.dumps(records(rows), indent=1, ensure_ascii=False).encode(),
    "json wrapped": lambda rows: json.dumps({"proposals": records(rows)}).encode(),
    "jsonl": json_lines,
    "parquet": parquet,
}
GBK = partial(delimited, encoding="gbk")
