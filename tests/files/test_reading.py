"""Files as people save them give the same proposals as a clean file, or a message with the cause."""

import datetime
import io
import json
import time
from contextlib import suppress

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from files.saving import FORMATS, GBK, delimited, json_lines, web_page, xls, xlsx, zipped
from grantpath import InputError
from grantpath.files.calls import rows
from grantpath.files.cells import is_nothing
from grantpath.files.checking import read_call

CLEAN = [
    ["id", "title", "keywords", "abstract", "declared_codes"],
    ["31430007", "肠道菌群的演化", "菌群；演化", '比较"核心"菌群, 并追踪\n其来源。', "0710"],
    ["31430008", "Café networks", "", "We study small worlds; briefly.", "0812;0710"],
]
MEANT = [
    ("31430007", "肠道菌群的演化", ["菌群", "演化"], '比较"核心"菌群, 并追踪\n其来源。', ["0710"]),
    ("31430008", "Café networks", [], "We study small worlds; briefly.", ["0812", "0710"]),
]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.mark.parametrize("save", [*FORMATS.values(), GBK], ids=[*FORMATS, "gbk"])
def test_every_format_gives_the_same_proposals(read, save):
    assert read(save(CLEAN)) == MEANT


@pytest.mark.parametrize(
    "header",
    [
        ["项目批准号", "项目名称", "关键词", "中文摘要", "申请代码1"],
        [" ID ", "Project Title", "KEY WORDS", "Abstract*", "Declared-Codes"],
        ["ｉｄ", "项目 名称（必填）", "关键字：", "摘\u3000要", "申请代码１"],
        ["項目編號", "項目名稱", "關鍵詞", "中文摘要", "申請代碼"],
        ["编号/ID", "题名\nTitle", "Keyword-关键词", "Summary-摘要", "申请代码【主】"],
    ],
)
def test_headers_in_either_language_and_any_dress(read, header):
    assert read(delimited([header, *CLEAN[1:]])) == MEANT


@pytest.mark.parametrize("save", [GBK, xlsx])
def test_an_agency_export(read, save):
    header = ["序号", "批准号", "项目名称", "英文摘要", "中文摘要", "关键词", "申请代码1", "申请代码2"]
    export = save(
        [
            ["2027年度面上项目清单"],
            [],
            header,
            [1, 31430007.0, "菌群演化", "Gut flora", "追踪来源", "菌群；；演化，肠道、宿主;", 710, "无"],
            [],
            header,
            [2, 31430008.0, "芯片设计", "", "N/A", "", "０８１２ 计算机科学与技术", '="0801"'],
        ]
    )
    assert read(export) == [
        ("31430007", "菌群演化", ["菌群", "演化", "肠道", "宿主"], "追踪来源", ["0710"]),
        ("31430008", "芯片设计", [], "", ["0812", "0801"]),
    ]
    table = read_call(export)
    assert [row.number for row in table] == [4, 7]
    assert table.notes[:2] == ["Rows skipped above the header: 1.", "Rows skipped as further headers: 6."]


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("0710 微生物多样性、分类与系统发育，0812 计算机", ["0710", "0812"]),
        ("0710微生物多样性、分类与系统发育、0812", ["0710", "0812"]),
        ("0710 an older, longer name", ["0710"]),
        ("0812 计算机科学与技术 0710 微生物", ["0812", "0710"]),
        ("0812/0710", ["0812", "0710"]),
        ("0812 9999", ["0812", "9999"]),
        ("0812、没有的", ["0812", "没有的"]),
        ("A Arts, Crafts and 3D Design, B Biology of a Cell", ["A", "B"]),
        ("B, A", ["B", "A"]),
        ("['0812', '0710']", ["0812", "0710"]),
        ("812.0", ["0812"]),
        ("N/A", []),
    ],
)
def test_codes_in_one_cell(read, cell, codes):
    assert read(delimited([["title", "申请代码"], ["x", cell]]))[0][-1] == codes


@pytest.mark.parametrize(
    ("levels", "code"),
    [
        (["08 工学", "0812 计算机", "081201"], "081201"),
        ([8, 812, "-"], "0812"),
        (["08", "01", ""], "0801"),
        ([8, 12, 1], "081201"),
        (["08", "0899", ""], "0899"),
    ],
)
def test_a_code_spread_over_levels(read, levels, code):
    assert read(xlsx([["标题", "一级代码", "二级代码", "三级代码"], ["x", *levels]]))[0][-1] == [code]


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("big5", "稻田節水灌溉對產量的影響"),
        ("cp932", "水田における節水かんがいと収量の関係"),
        ("gbk", "水稻"),
        ("cp1252", "Écologie des rizières à l’échelle du paysage"),
        ("utf-16-le", "Rice"),
        ("utf-8", "Noë Gödö-Moçrâgâ"),
        ("utf-8", "∑∫≤≥±×÷ αβ ①②③ 😊"),
    ],
)
def test_the_encoding_is_told_from_a_few_words(read, encoding, title):
    assert read(delimited([["title"], [title]], encoding=encoding))[0][1] == title


def test_another_encoding_can_be_named(read):
    content = delimited([["title"], ["Исследование риса и урожайности"]], encoding="cp1251")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert read(content, encoding="windows-1251")[0][1] == "Исследование риса и урожайности"


def test_json_is_one_proposal_or_a_wrapper_of_many(read):
    own = {"id": "p", "title": "肠道菌群的演化", "papers": [{"title": "一篇关于别的事情的论文"}]}
    assert [found[0] for found in read(json.dumps(own).encode())] == ["p"]
    wrapper = {
        "title": "2027",
        "data": {"list": [{"id": n, "title": "NaN3 菌群", "abstract": float("nan")} for n in (1, 2)]},
    }
    assert read(json.dumps(wrapper).encode()) == [(n, "NaN3 菌群", [], "", []) for n in (1, 2)]


def test_the_fields_of_an_inner_object_are_read(read):
    assert read(json.dumps([{"id": 1, "project": {"title": "菌群"}}]).encode()) == [(1, "菌群", [], "", [])]


def test_parquet_with_times_that_python_cannot_hold(read):
    time_type = pyarrow.timestamp("ns", "UTC")
    columns = {"title": ["菌群"], "at": pyarrow.array([10**18 + 1], time_type)}
    columns["log"] = pyarrow.array([[10**18 + 1]], pyarrow.list_(time_type))
    pyarrow.parquet.write_table(pyarrow.table(columns), out := io.BytesIO())
    assert read(out.getvalue()) == [(None, "菌群", [], "", [])]


@pytest.mark.parametrize("cell", ["XFD1048576", "XFD3"])
def test_a_stray_cell_far_away_costs_little(read, cell):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(CLEAN)))
    book.active[cell] = " "
    book.save(out := io.BytesIO())
    started = time.process_time()
    assert read(out.getvalue()) == MEANT  # the larger rectangle would take half a terabyte
    assert time.process_time() - started < 2


def test_prose_in_a_code_cell_is_refused_quickly(read):
    started = time.process_time()
    with pytest.raises(InputError, match="declared_codes: it has more than"):
        read(delimited([["title", "申请代码"], ["x", "0812 and then, " * 15_000]]))
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "it is empty"),
        (delimited(CLEAN[:1]), {}, "no rows"),
        (delimited([["name of it", "id"], ["SECRET", "1"]]), {}, "a column for title or .*--column"),
        (delimited([["SECRET", "id"], ["SECRET", "1"]]), {}, "no header"),
        (delimited([["标题", "项目名称"], ["a", "b"]]), {}, r"标题 \(#1\), 项目名称 \(#2\) could each"),
        (delimited(CLEAN), {"columns": {"简述": "abstract"}}, "no column 简述"),
        (delimited(CLEAN), {"columns": {"title": "heading"}}, "heading is not a known field"),
        (xlsx(CLEAN, 二批=CLEAN), {}, "sheets Sheet1, 二批 each hold a table"),
        (xlsx(CLEAN), {"sheet": "二批"}, "no sheet 二批"),
        (xlsx(CLEAN)[:900], {}, "Excel or ZIP file is damaged"),
        (FORMATS["parquet"](CLEAN)[:-9], {}, "damaged or cut short"),
        (b"<html><p>SECRET", {}, "web page"),
        (b"%PDF-1.7 SECRET", {}, "a PDF file"),
        (b"Rar!\x1a\x07SECRET", {}, "a RAR archive"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": "SECRET"}), {}, "a Word file"),
        (zipped({"a.pdf": "SECRET"}), {}, "no table in it; it holds a.pdf"),
        (zipped({"a.csv": delimited(CLEAN), "b.xls": xls(CLEAN)}), {}, "a.csv, b.xls/Sheet1 each hold"),
        (FORMATS["gzip"](CLEAN)[:-9], {}, "gzip file is damaged"),
        (web_page(CLEAN), {"encoding": "rot13"}, "not an encoding"),
        (b'[{"title": "SECRET"},\n{"title": }]', {}, "not JSON: .* line 2"),
        (b"title\n" + b"%s\n" % (b"SECRET " * 100) * 1600 + "中文".encode("gbk"), {}, "another encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(content, options, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_call(content, **options)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (xlsx([["title", "申请代码"], ["x", "#N/A"]]), "spreadsheet error #N/A"),
        (delimited([["title", "abstract"], ["x", "#REF!"]]), "spreadsheet error #REF!"),
        (b'title\tabstract\n"rice\tfield\nbridge\tsteel 5"\n', "join 2 lines"),
        (xlsx([["title", "申请代码"], ["x", datetime.date(2027, 1, 2)]]), "made a date of it"),
        (b"title,abstract\nbread, butter,and jam", "more cells than the header"),
        (json_lines([["title"], [["one", "two"]]]), "title: it must be text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_row_is_not_guessed_at(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content", [b'id,title\n1,"open\n2,b\n3,"c"\n', b'\n{"title": "open\n{"title": "b"}\n{"title": "c"}\n']
)
def test_a_broken_line_spoils_only_itself(content):
    assert [
        (row.number, row.fault is None, row.cells[-1:] in (["b"], ["c"])) for row in read_call(content)
    ] == [
        (2, False, False),
        (3, True, True),
        (4, True, True),
    ]


@pytest.mark.parametrize("separator", "\t,")
def test_two_stray_quotation_marks_do_not_join_the_rows_between_them(read, separator):
    lines = ["id,title,abstract", 'P1,"Smart" rice,a', 'P2,"Quoted,b', "P3,plain,c", 'P4,a 5",d']
    table = read_call("\n".join(lines).replace(",", separator).encode())
    assert [(row.cells[0], row.cells[-1]) for row in table] == [
        ("P1", "a"),
        ("P2", "b"),
        ("P3", "c"),
        ("P4", "d"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_longer_than_the_sample_for_its_encoding(encoding):
    abstract = "研究肠道菌群与宿主的协同演化。" * 99
    table = read_call(delimited([["编号", "摘要"], *[[n, abstract] for n in range(400)]], encoding=encoding))
    assert [row.cells[1] for row in table] == [abstract] * 400


texts = (
    st.text("ab 1,;|\t\n\"'=<&{[，；、菌群é😊", min_size=1).map(str.strip).filter(lambda t: not is_nothing(t))
)


@seeded
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4), st.sampled_from(list(FORMATS)))
def test_any_text_survives_any_format(pairs, name):
    # A cell with both a line break and a tab can look like two rows, and is then reported.
    assume(name != "unicode text" or not any({"\t", "\n"} <= set("".join(pair)) for pair in pairs))
    pairs = [("肠道菌群的演化", "比较核心菌群，并追踪其来源。"), *pairs]
    table = read_call(FORMATS[name]([["title", "abstract"], *pairs]))
    found = [rows.text_fields(table, row) for row in table]
    assert [(fields["title"], fields["abstract"]) for fields in found] == pairs


SAVED = [save(CLEAN) for save in FORMATS.values()]


@seeded
@given(st.sampled_from(range(len(SAVED))), st.floats(0, 1), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(which, where, junk, cut_short):
    content = SAVED[which]
    place = int(where * len(content))
    with suppress(InputError):
        table = read_call(content[:place] + junk + (b"" if cut_short else content[place + len(junk) :]))
        assert len(list(table)) == table.size


def test_a_totals_row_with_several_sums_is_skipped(read):
    content = delimited([["id", "title", "budget", "months"], ["a", "rice", 1.5, 36], ["Total", "", 1.5, 36]])
    assert [row[0] for row in read(content)] == ["a"]
