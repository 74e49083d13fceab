"""Saves rows, the first of them a header, in the ways that people and programs do."""

import csv
import gzip
import html
import io
import json
import zipfile
from functools import partial

import pyarrow
import pyarrow.parquet
import xlsxwriter
import xlwt


def delimited(rows, separator=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx(rows, corner=(0, 0), hidden=(), merged=(), **other_sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(
        out, {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    ) as book:
        for name, content in {"Sheet1": rows, **other_sheets}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content, corner[0]):
                sheet.write_row(number, corner[1], row)
            for top, left, bottom, right in merged if name == "Sheet1" else ():
                sheet.merge_range(top, left, bottom, right, rows[top][left])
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


def web_page(rows):
    cells = [[html.escape(str(cell)).replace("\n", "<br>") for cell in row] for row in rows]
    table = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in cells)
    return f"<html><head><style>td {{}}</style></head><body><table>{table}</table></body></html>".encode()


def excel_2003(rows):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    cell = '<Cell ss:Index="{}"><Data ss:Type="String">{}</Data></Cell>'.format
    lines = ["".join(cell(n, html.escape(str(own))) for n, own in enumerate(row, 1) if own) for row in rows]
    sheet = f'<Worksheet ss:Name="S"><Table><Row>{"</Row><Row>".join(lines)}</Row></Table></Worksheet>'
    return f'<?xml version="1.0"?>\n<Workbook xmlns="{space}" xmlns:ss="{space}">{sheet}</Workbook>'.encode()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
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
    "json rows": lambda rows: json.dumps(rows).encode(),
    "jsonl": json_lines,
    "parquet": parquet,
    "web page": web_page,
    "excel 2003": excel_2003,
    "gzip": lambda rows: gzip.compress(delimited(rows)),
    "zip": lambda rows: zipped({"说明.pdf": b"%PDF-", "__MACOSX/._a.xlsx": b"x", "a/a.xlsx": xlsx(rows)}),
}
GBK = partial(delimited, encoding="gbk")
