"""The form for one proposal in headless Chromium, against the real server."""

import re
import signal

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"
RICE = "氮肥对水稻产量与稻米品质的影响"


def route(page, **fields):
    for name, text in fields.items():
        page.locator(f"#proposal [name={name}]").fill(text)
    page.locator("#proposal .primary").click()
    expect(page.locator("#answer")).not_to_have_attribute("aria-busy", "true")
    return page.locator("#answer")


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


@pytest.mark.parametrize(
    ("fields", "chinese", "english"),
    [
        ({"title": RICE, "within": "9999"}, "“限定范围”", "Only within"),
        ({"abstract": "稻" * 50_001}, "“摘要”超过了 50,000 个字符", "Abstract: it has more than 50,000"),
        ({"declared_codes": "0901"}, "至少要有一项", "must hold text"),
    ],
    ids=["within", "long", "no text"],
)
def test_a_refusal_is_in_the_pages_language_with_its_labels(page, fields, chinese, english):
    route(page, **fields)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text(chinese)
    assert not re.search("[a-z]", alert.inner_text())
    page.get_by_role("button", name="English").click()
    expect(alert).to_contain_text(english)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"title": RICE}, "未核对代码|建议人工复核"),
        ({"title": RICE, "declared_codes": "0899"}, "建议人工复核.*未知代码"),
        ({"title": "的", "declared_codes": "0901"}, "无法判断.*文字不足以判断"),
        ({"title": RICE, "within": "0702"}, r"不像在限定范围之内.*可能为 <?\d+%"),
    ],
    ids=["no code", "unknown code", "thin", "outside"],
)
def test_nothing_is_green_that_was_not_checked(page, fields, words):
    answer = route(page, **fields)
    expect(answer).to_contain_text(re.compile(words))
    expect(answer.locator(".agrees")).to_have_count(0)


def test_the_headline_does_not_contradict_what_stands_below_it(page):
    with page.expect_response("**/infer") as response:
        page.get_by_role("button", name="法律与算法").click()
    assert response.value.json()["interdisciplinary"]
    expect(page.locator("#answer .headline")).to_contain_text(
        re.compile(r"可能跨学科.*\d+% 的可能.*供您确认")
    )
    page.get_by_role("button", name="建筑抗震").click()
    expect(page.locator("#answer h2")).to_have_text("归入工学")


def test_an_answer_is_marked_as_out_of_date_once_the_form_changes(page):
    answer = route(page, title="刑事诉讼证据制度与被告人权利保障", declared_codes="0301")
    badge = answer.locator(".declared .agrees")
    green = badge.evaluate("badge => getComputedStyle(badge).color")
    page.get_by_label("申请代码").fill("0812")
    expect(answer).to_contain_text("已过时")
    expect(badge).not_to_have_css("color", green)
    page.get_by_label("申请代码").fill("0301")
    expect(badge).to_have_css("color", green)


@pytest.mark.parametrize("buttons", [["建筑抗震", "代码填错"], ["清空"]])
def test_pasted_text_can_be_had_back(page, buttons):
    page.get_by_label("摘要").fill(RICE)
    for name in [*buttons, "恢复刚才的文字"]:
        page.get_by_role("button", name=name).click()
    expect(page.get_by_label("摘要")).to_have_value(RICE)
    expect(page.get_by_label("项目名称")).to_have_value("")


def test_enter_during_composition_picks_a_word_and_sends_nothing(page):
    sent = []
    page.on("request", lambda request: sent.append(request.post_data_json["title"]))
    page.get_by_label("项目名称").focus()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "shuidao", "selectionStart": 7, "selectionEnd": 7})
    for keys in ("Control+Enter", "Enter"):
        page.keyboard.press(keys)
    keyboard.send("Input.insertText", {"text": "水稻"})
    page.keyboard.press("Enter")
    expect(page.locator("#answer h2")).to_be_visible()
    assert sent == ["水稻"]


def test_a_service_that_hangs_gets_a_message(page, server):
    page.clock.install()
    page.get_by_label("项目名称").fill(RICE)
    server.process.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request("**/infer"):
            page.keyboard.press("Enter")
        page.clock.fast_forward(30_000)
        expect(page.get_by_role("alert")).to_contain_text("没有回应")
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_the_page_has_its_labels_where_storage_is_refused(locked):
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('denied') }})"
    locked.add_init_script(refuse)
    locked.reload()
    locked.get_by_role("button", name="English").click()
    expect(locked.get_by_label("Abstract")).to_be_visible()


@pytest.mark.parametrize("size", [(340, 700), (390, 720), (1366, 625)], ids=str)
def test_the_headline_comes_into_view_and_nothing_is_wider_than_the_screen(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    answer = route(page, abstract=f"{RICE}。https://{'x' * 200}")
    expect(answer.locator("h2")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
