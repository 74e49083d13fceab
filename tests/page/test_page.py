"""The page in headless Chromium, against the real server and the starter model."""

import openpyxl
from playwright.sync_api import expect

from files.saving import xlsx

MARKUP = "<img src=x onerror=alert(1)>"
CALL = [
    ["编号", "项目名称", "关键词", "申请代码1"],
    ["a", f"混凝土桥墩的抗震性能{MARKUP}", "混凝土；抗震；框架结构", ""],
    ["b", "氮肥对水稻产量的影响", "水稻；氮肥；栽培", "0702"],
    [MARKUP, "", "", "0812"],
]


def choose(page, content):
    page.locator("[type=file]").set_input_files({"name": "申请.xlsx", "mimeType": "", "buffer": content})


def test_a_wrong_key_is_asked_for_again(locked):
    expect(locked.get_by_label("API 密钥")).to_be_focused()
    locked.keyboard.type("not-the-right-key-at-all\n")
    expect(locked.get_by_role("alert")).to_contain_text("密钥无效")
    expect(locked.get_by_label("API 密钥")).to_be_focused()


def test_an_example_shows_what_the_service_answers(page):
    with page.expect_response("**/infer") as response:
        page.get_by_role("button", name="代码填错").click()
    answer = response.value.json()
    levels = {level["code"]: level for path in answer["paths"] for level in path["levels"]}
    expect(page.locator(".tree .bar code")).to_have_text(list(levels))
    bars = page.locator(".tree progress").evaluate_all("bars => bars.map(bar => bar.value)")
    assert bars == [level["probability"] for level in levels.values()]
    expect(page.locator(".declared")).to_contain_text("代码不符")
    expect(page.locator(".alternatives li")).to_have_count(3)

    page.get_by_role("button", name="English").click()
    expect(page.locator(".declared")).to_contain_text("Disagrees")
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_by_keyboard_text_stays_text_and_evidence_lands_on_its_words(page):
    title = f"😊𠀀{MARKUP}氮肥对水稻产量的影响"
    page.get_by_label("项目名称").focus()
    page.keyboard.insert_text(title)
    page.keyboard.press("Tab")
    page.keyboard.insert_text("水稻；；栽培、 小麦")
    with page.expect_response("**/infer") as response:
        page.keyboard.press("Control+Enter")
    expect(page.locator("#answer dd")).to_have_text([title, "水稻; 栽培; 小麦"])
    words = {item["word"] for path in response.value.json()["paths"] for item in path["evidence"]}
    assert "水稻" in words
    assert set(page.locator("dd mark").all_text_contents()) == words


def test_the_page_has_a_strict_policy_and_serves_only_its_own_files(server):
    policy = server.client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert server.client.get("/page/__init__.py").status_code == 404


def test_a_refusal_replaces_the_last_answer(page):
    page.get_by_role("button", name="建筑抗震").click()
    expect(page.locator(".paths")).to_be_visible()
    page.get_by_label("限定范围").fill("9999")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("within")
    expect(page.locator(".paths")).to_have_count(0)


def test_a_spreadsheet_shows_doubtful_rows_first_and_downloads(page, tmp_path):
    choose(page, xlsx(CALL))
    numbers = page.locator("tbody td:first-child")
    expect(numbers).to_have_text(["4", "3", "2"])
    expect(page.locator("tbody tr").first).to_contain_text(MARKUP)
    page.locator(".count.disagrees").click()
    expect(numbers).to_have_text(["3"])
    page.get_by_role("button", name="氮肥").click()
    expect(page.get_by_role("dialog").locator("dd mark").first).to_be_visible()
    page.keyboard.press("Escape")

    with page.expect_download() as download:
        page.get_by_role("link", name="下载").click()
    assert download.value.suggested_filename == "申请-checked.xlsx"
    download.value.save_as(tmp_path / "checked.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "checked.xlsx").active.values
    assert [row[0] for row in rows] == [row[0] for row in CALL]


def test_a_dropped_file_with_other_headers_is_mapped_and_paged(page):
    text = "简述\n" + "水稻栽培\n" * 130
    page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "call.csv"));
            dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }""",
        text,
    )
    expect(page.get_by_role("alert")).to_contain_text("no header")
    page.get_by_label("每行一条").fill("简述=abstract")
    page.get_by_role("button", name="重新核对").click()
    page.get_by_role("button", name="还有 30 行").click()
    expect(page.locator("tbody tr")).to_have_count(130)


def test_nothing_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_role("button", name="法律与算法").click()
    expect(page.locator(".paths")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    choose(page, xlsx(CALL))
    expect(page.locator("tbody tr")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
