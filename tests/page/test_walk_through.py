"""The manual's way round, with its own commands: a call in, decisions out, and next year's model."""

import re
import shlex
import shutil
import signal
from contextlib import chdir

import openpyxl
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from grantpath import Predictor
from grantpath_cli.main import main
from page.conftest import watched_page
from servers import ROOT, running_server

MANUAL = (ROOT / "docs/own-model.md").read_text(encoding="utf-8").replace("\\\n", "")
TRAIN, EVALUATE, INDEX, INFER, SERVE, RETRAIN, REINDEX = (
    shlex.split(line) for line in re.findall(r"^grantpath (.*)", MANUAL, re.MULTILINE)[:7]
)
STAFF, PLATFORM = "a-key-for-the-staff", "a-key-for-a-platform"


def run(folder, *arguments):
    with chdir(folder):
        result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    """After the steps before `serve`. The tests' own small model stands for the first one."""
    folder = tmp_path_factory.mktemp("walk")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(trained("fast"), folder / TRAIN[-1])
    run(folder, *EVALUATE)
    run(folder, *INDEX)
    assert "This is an estimate" in run(folder, *INFER)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    options = [word if word.startswith("--") else folder / word for word in SERVE[1:]]
    with running_server(*options, env={"GRANTPATH_API_KEYS": f"{STAFF},{PLATFORM} scope=infer"}) as server:
        server.client.headers["X-API-Key"] = STAFF
        yield server


def test_desks_and_precedents_are_for_staff_and_desks_reload(server, folder):
    def desks(key):
        return (
            server.client.post("/infer", json={"title": "水稻育种与小麦栽培"}, headers={"X-API-Key": key})
            .json()
            .get("desks")
        )

    assert ([desk["name"] for desk in desks(STAFF)], desks(PLATFORM)) == (["生命科学处"], None)
    table = folder / "examples/desks.csv"
    earlier = table.read_bytes()
    for done, content in enumerate(["code,desk\nA03,农学组".encode(), earlier], 1):
        table.write_bytes(content)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for("reloaded", done)
        assert desks(STAFF)[0]["name"] in content.decode()
    assert [line["codes"] for line in server.events("codes_without_desk")] == [["B", "C", "D", "A01", "A02"]]


def test_a_call_is_decided_by_keyboard_and_teaches_the_next_model(browser, server, folder):
    with watched_page(browser, server) as page:
        page.get_by_label("API 密钥").fill(STAFF)
        page.keyboard.press("Enter")
        page.locator("[type=file]").set_input_files(folder / "examples/call.csv")
        rows, press = page.locator("tbody tr"), page.keyboard.press
        page.get_by_label("有时间看多少行").fill("4")
        expect(page.locator(".estimate")).to_contain_text(re.compile("据估计.*前 4 行"))
        doubted = rows.locator("td:nth-child(2) small").all_inner_texts()[:3]
        assert sorted(doubted) == ["2027-004", "2027-008", "2027-011"]
        expect(rows.filter(has_text="2027-004")).to_contain_text("建议转至 工程与材料处")

        rows.first.focus()
        for key in ("k", "ArrowUp", "Delete", "a", "a", "Enter"):
            press(key)
        expect(page.get_by_role("dialog").locator(".similar li")).to_have_count(5)
        press("1")
        press("Escape")
        rows.filter(has_text="2027-009").focus()
        press("e")
        page.keyboard.type("a01 Z99\n")
        expect(page.locator(".refused")).to_contain_text("z99")
        page.locator("[aria-invalid]").fill("ａ01；C01 人工智能")
        press("Enter")
        expect(page.locator(".progress")).to_have_text("已决定 4 / 13 行")
        page.get_by_label("分管").select_option(label="工程与材料处（3 行）")
        expect(rows).to_have_count(3)

        asked = []
        page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
        page.get_by_role("button", name="移除").click()
        page.evaluate("location.reload()")
        with page.expect_download() as download:
            page.get_by_role("link", name="下载").click()
        download.value.save_as(saved := folder / download.value.suggested_filename)
        expect(page.locator(".saving")).to_be_empty()
        assert asked == ["confirm", "beforeunload"]
        page.get_by_role("button", name="移除").click()
        page.locator("[type=file]").set_input_files(saved)
        expect(page.locator(".progress")).to_have_text("已决定 4 / 13 行")

    book = openpyxl.load_workbook(saved)
    decided = {row[0]: row[-1] for row in list(book.active.values)[1:] if row[-1]}
    assert decided == {"2027-004": "B02", "2027-008": "C03", "2027-009": "A01; C01", "2027-011": "D03"}
    assert book["建议转送"].max_row == 1

    (folder / "quick.toml").write_text("min_steps = 5")
    assert "Rows with a decision: 4" in run(folder, *RETRAIN, "--config", "quick.toml")
    run(folder, *REINDEX)
    predictor = Predictor(folder / RETRAIN[-1], archive=folder / REINDEX[-1])
    [past] = predictor.predict({"title": "跨海桥梁混凝土桥墩的抗震加固", "similar": 1})["similar"]
    assert (past["id"], past["codes"]) == ("2027-004", ["B02"])
