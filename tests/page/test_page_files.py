"""Files on the page, in headless Chromium against the real server."""

import re
import signal

import openpyxl
import pytest
from playwright.sync_api import expect

from files.saving import delimited, xlsx

MARKUP = "<img src=x onerror=alert(1)>"
RICE, PIERS = "氮肥对水稻产量的影响", "混凝土桥墩的抗震性能"
CALL = [
    ["编号", "项目名称", "关键词", "申请代码1"],
    ["a", f"{PIERS}{MARKUP}", "混凝土；抗震；框架结构", ""],
    ["b", RICE, "水稻；氮肥；栽培", "0702"],
    [MARKUP, "", "", "0812"],
]
# The words of an element that take more than one line.
BROKEN_WORDS = """spans => spans.flatMap(({lastChild: text}) =>
  [...text.data.matchAll(/[A-Za-z]+/g)].filter(word => {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    return range.getClientRects().length > 1;
}).map(String))"""


def choose(page, content, name="申请.xlsx"):
    """Gives the file's card."""
    page.locator("[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})
    return page.locator(".call", has=page.get_by_role("heading", name=name))


def test_a_clear_file_goes_straight_through_with_doubtful_rows_first(page, tmp_path):
    page.set_viewport_size({"width": 340, "height": 700})
    card = choose(page, xlsx(CALL))
    numbers = card.locator("tbody td:first-child")
    expect(numbers).to_have_text(["4", "3", "2"])
    expect(card.locator(".summary")).to_contain_text("共 3 行，核对了其中 1 行")
    expect(card.locator("tbody tr").first).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*至少要有一项"))
    expect(card.locator(".agrees")).to_have_count(0)
    card.get_by_text("查看或更改").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    card.locator(".count.disagrees").click()
    expect(numbers).to_have_text(["3"])
    card.get_by_role("button", name="氮肥").click()
    expect(page.get_by_role("dialog").locator("dd mark").first).to_be_visible()
    page.keyboard.press("Escape")

    with page.expect_download() as download:
        card.get_by_role("link", name="下载").click()
    assert download.value.suggested_filename == "申请-checked.xlsx"
    download.value.save_as(tmp_path / "checked.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "checked.xlsx").active.values
    assert [row[0] for row in rows] == [row[0] for row in CALL]


def test_unknown_headers_are_settled_on_the_page_for_that_file_alone(page):
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "call.csv"));
            dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }""",
        "甲,乙\n" + "某某,水稻栽培\n" * 130,
    )
    card = page.locator(".call").last
    expect(card.get_by_role("alert")).to_have_text(re.compile("^从表头看不出哪一列[^a-z]*$"))
    expect(card.locator(".columns li").last).to_contain_text("水稻栽培")
    card.get_by_label("“乙”读作").select_option(label="项目名称")
    card.get_by_role("button", name="确认并核对").click()
    card.get_by_role("button", name="还有 30 行").click()
    expect(card.locator("tbody tr")).to_have_count(130)
    expect(card.locator(".summary")).to_contain_text("未核对任何申请代码")
    expect(card.locator(".count.disagrees")).to_have_count(0)

    expect(choose(page, xlsx(CALL)).locator(".summary")).to_contain_text("核对了其中 1 行")
    expect(choose(page, b"%PDF-1.7", "通知.pdf").get_by_role("alert")).to_contain_text("这是 PDF 文件")
    expect(page.locator("tbody tr")).to_have_count(133)


def test_a_sheet_is_picked_and_a_column_changed_afterwards(page):
    card = choose(page, xlsx(CALL, 二批=[["标题", "申请代码"], [PIERS, "0814"]]))
    expect(card.get_by_role("alert")).to_contain_text("工作表 Sheet1、二批")
    card.get_by_label("二批").check()
    card.get_by_role("button", name="确认并核对").click()
    expect(card.locator("tbody tr")).to_contain_text([PIERS])
    card.get_by_text("查看或更改").click()
    card.get_by_label("“申请代码”读作").select_option(label="不读取")
    card.get_by_role("button", name="确认并核对").click()
    expect(card.locator(".summary")).to_contain_text("未核对任何申请代码")


def test_an_encoding_is_picked(page):
    card = choose(page, delimited([["title"], ["Исследование риса и урожайности"]], encoding="cp1251"))
    card.get_by_label("字符编码").select_option("cp1251")
    expect(card.locator("tbody tr")).to_contain_text("Исследование")


def test_progress_counts_rows_goes_on_beside_other_work_and_can_be_cancelled(page, server):
    before = server.metric("grantpath_predictions_total")
    long = choose(page, delimited([["标题", "explain"], *[[RICE, 1]] * 20_000]), "很多.csv")
    expect(long.get_by_role("status")).to_have_text(re.compile(r"已处理 [1-9][\d,]* / 20,000 行"))
    page.get_by_role("link", name="单份申请").click()
    page.get_by_role("button", name="建筑抗震").click()
    expect(page.locator("#answer .paths")).to_be_visible()
    second = choose(page, xlsx(CALL))
    expect(second.get_by_role("status")).to_contain_text("排队中")
    long.get_by_role("button", name="取消").click()
    expect(long.get_by_role("alert")).to_have_text("已取消。")
    expect(second.locator("tbody tr")).to_have_count(3)
    assert server.metric("grantpath_predictions_total") - before < 20_000


@pytest.fixture
def reload_with(server, model_link):
    def reload_with(starter):
        done, target = len(server.events("reloaded")), model_link.readlink().with_name(starter)
        model_link.unlink()
        model_link.symlink_to(target)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded", done + 1)

    yield reload_with
    reload_with("csl")


def test_a_model_is_reloaded_under_the_open_page(page, reload_with):
    page.set_viewport_size({"width": 390, "height": 720})
    page.get_by_role("button", name="建筑抗震").click()
    card = choose(page, xlsx(CALL))
    expect(card.locator("tbody tr")).to_have_count(3)
    reload_with("nsf")

    card.get_by_role("button", name="氮肥").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("已换用模型 nsf.*农学"))
    page.keyboard.press("Escape")
    expect(card).to_contain_text("先前的模型 csl")
    expect(page.locator("#model")).to_contain_text("nsf")
    page.get_by_role("link", name="单份申请").click()
    expect(page.locator("#answer")).to_contain_text("已过时")
    page.get_by_role("button", name="Genes and algorithms").click()
    expect(page.locator("#answer:not(.stale) .tree").first).to_contain_text("Science")
    assert page.locator("#answer .bar > span").evaluate_all(BROKEN_WORDS) == []
