"""Files as people save them give the same proposals as a clean file, or a message with the cause."""

import datetime
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from files.saving import FORMATS, GBK, delimited, json_lines, xlsx
from grantpath import InputError, Proposal
from grantpath.files import rows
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


@pytest.fixture
def read(tree):
    def code(typed):
        return typed if tree.find(typed) is None else tree.codes[tree.find(typed)]

    def fields(table, row):
        found = rows.text_fields(table, row)
        declared = [code(typed) for typed in rows.declared_codes(table, row, tree)]
        return found["id"], found["title"], found["keywords"], found["abstract"], declared

    def read(content, **options):
        table = read_call(content, **options)
        return [fields(table, row) for row in table]

    return read


@pytest.mark.parametrize("save", [*FORMATS.values(), GBK], ids=[*FORMATS, "gbk"])
def test_every_format_gives_the_same_proposals(read, save):
    assert read(save(CLEAN)) == MEANT


@pytest.mark.parametrize(
    "header",
    [
        ["项目批准号", "项目名称", "关键词", "中文摘要", "申请代码1"],
        [" ID ", "Project Title", "KEY WORDS", "Abstract*", "Declared-Codes"],
        ["ｉｄ", "项目 名称（必填）", "关键字：", "摘\u3000要", "申请代码１"],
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
    assert table.reading.endswith("Not read: 序号, 英文摘要.")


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


def test_a_name_with_commas_stays_with_its_code_outside_files_too():
    proposal = Proposal(title="x", declared_codes="C0101 多样性、分类，C02；0812,0710、A")
    assert proposal.declared_codes == ["C0101 多样性、分类", "C02", "0812", "0710", "A"]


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


def test_other_headers_can_be_mapped_or_left_unread(read):
    content = delimited([["title", "课题简述", "Name of it", "id"], ["Dr", "研究菌群", "菌群", "7"]])
    columns = {"课题简述": "abstract", "name of IT": "title", "id": ""}
    assert read(content, columns=columns) == [(None, "菌群", [], "研究菌群", [])]


def test_the_sheet_with_the_proposals_is_found(read):
    assert read(xlsx([["填表说明"], ["摘要", "不超过400字"]], 申请=CLEAN, 旧=CLEAN, hidden=["旧"])) == MEANT
    assert read(xlsx(CLEAN[:2], 二批=[CLEAN[0], CLEAN[2]]), sheet="二批") == MEANT[1:]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "it is empty"),
        (delimited(CLEAN[:1]), {}, "no proposals"),
        (delimited([["name of it", "id"], ["SECRET", "1"]]), {}, "a column for title or .*--column"),
        (delimited([["SECRET", "id"], ["SECRET", "1"]]), {}, "no header"),
        (delimited([["标题", "项目名称"], ["a", "b"]]), {}, r"标题 \(column 1\) and 项目名称 \(column 2\)"),
        (delimited(CLEAN), {"columns": {"简述": "abstract"}}, "no column 简述"),
        (delimited(CLEAN), {"columns": {"title": "heading"}}, "heading is not a field"),
        (xlsx(CLEAN, 二批=CLEAN), {}, "sheets Sheet1, 二批 each hold a table"),
        (xlsx(CLEAN), {"sheet": "二批"}, "no sheet 二批"),
        (xlsx(CLEAN)[:900], {}, "not a sound Excel workbook"),
        (FORMATS["parquet"](CLEAN)[:-9], {}, "damaged or cut short"),
        (b"<html><table><tr><td>SECRET", {}, "web page"),
        (b'[{"title": "SECRET"},\n{"title": }]', {}, "not JSON at line 2"),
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
        (delimited([["title", "一级代码", "二级代码"], ["x", "07", "0812"]]), "0812 is not under 07"),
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
    assert [(row.number, row.fault is None, row.cells[-1] in ("b", "c")) for row in read_call(content)] == [
        (2, False, False),
        (3, True, True),
        (4, True, True),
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
        assert [len(row.cells) for row in table] == [table.width] * table.size
