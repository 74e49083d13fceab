"""POST /infer/file on the real server."""

import gzip
import io
import json
import os
import signal
import sys
import zipfile

import openpyxl
import psutil
import pyarrow
import pyarrow.parquet
import pytest

from files.saving import GBK, delimited, parquet, xlsx
from grantpath_service.settings import MAX_UPLOAD_BYTES
from grantpath_service.uploads import MAX_ROWS, MAX_UNPACKED_BYTES
from servers import PATIENCE, eventually, program, running_server


@pytest.fixture(scope="module")
def server():
    with running_server() as server:
        yield server


def upload(server, content, **query):
    return server.client.post("/infer/file", content=content, params=query)


def test_rows_get_the_answers_of_infer_and_are_counted(server, call):
    def counts():
        errors = server.metric("grantpath_errors_total", reason="invalid_input")
        return server.metric("grantpath_predictions_total"), errors

    predictions, errors = counts()
    response = upload(server, GBK(call), top_k=1)
    assert counts() == (predictions + 2, errors + 1)
    assert response.headers["X-Bad-Rows"] == "1"
    alone = server.client.post(
        "/infer", json={"id": "a", "title": call[2][1], "keywords": call[2][2], "top_k": 1}
    )
    assert response.json()[0] == alone.json()


def test_a_form_upload_comes_back_as_a_workbook(server, call):
    response = server.client.post("/infer/file?format=xlsx", files={"file": ("申请\r\n.xlsx", xlsx(call))})
    assert response.headers["Content-Disposition"] == 'attachment; filename="checked.xlsx"'
    sheet = openpyxl.load_workbook(io.BytesIO(response.content)).active
    assert (sheet["F3"].value, sheet["F3"].data_type, sheet["G6"].value[:2]) == ("=1+1", "s", "09")


def test_a_file_of_several_batches_keeps_its_order(server):
    content = parquet([["id", "简述"], *[[number, "水稻栽培"] for number in range(600)]])
    response = upload(server, content, column="简述=abstract", within="08", format="parquet")
    table = pyarrow.parquet.read_table(io.BytesIO(response.content)).to_pydict()
    assert table["id"] == list(range(600))
    assert {codes[:2] for codes in table["predicted_codes"]} == {"08"}


@pytest.mark.parametrize(
    ("query", "cause"), [({}, "no header"), ({"format": "doc"}, "format"), ({"column": "x"}, "HEADER=FIELD")]
)
def test_bad_input_is_named_without_its_text(server, query, cause):
    response = upload(server, b"SECRET,text\nSECRET,more", **query)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert "SECRET" not in response.text + server.log


def test_a_question_has_a_code_and_a_remedy_for_the_query(server):
    problem = upload(server, xlsx([["标题"], ["水稻"]], 二批=[["标题"], ["桥梁"]])).json()
    assert (problem["code"], problem["params"]) == ("several_sheets", {"sheets": ["Sheet1", "二批"]})
    assert problem["detail"].endswith("?sheet=NAME")


@pytest.mark.parametrize("files", [{"a": b"title\nx", "b": b"title\ny"}, None], ids=["two", "broken"])
def test_a_form_must_hold_one_file(server, files):
    broken = {"content": b"--x\r\nSECRET", "headers": {"Content-Type": "multipart/form-data; boundary=x"}}
    response = server.client.post("/infer/file", **({"files": files} if files else broken))
    assert (response.status_code, response.json()["code"]) == (422, "not_one_file")


def test_near_copies_are_counted_and_saving_decisions_counts_nothing(server):
    def counts():
        duplicates = server.metric("grantpath_review_reasons_total", reason="duplicate")
        return (
            server.metric("grantpath_reviews_total"),
            duplicates,
            server.metric("grantpath_predictions_total"),
        )

    before = counts()
    content = delimited([["title", "declared_codes"], *[["氮肥对水稻产量与稻米品质的影响", "0901"]] * 2])
    answers = upload(server, content, format="jsonl").content
    form = {"file": content, "decisions": b'{"3": "0903"}', "answers": gzip.compress(answers)}
    saved = server.client.post("/infer/file?format=csv", files=form).text.splitlines()
    assert counts() == tuple(count + 2 for count in before)
    assert [line.rpartition(",")[2] for line in saved] == ["decided_codes", "", "0903"]
    for faulty in ({"decisions": b"SECRET"}, {"answers": gzip.compress(answers * 2)}):
        response = server.client.post("/infer/file", files=form | faulty)
        assert (response.status_code, "SECRET" in response.text) == (422, False)


def events(server, rows):
    content = delimited([["title"], *[["水稻栽培"]] * rows])
    return server.client.stream("POST", "/infer/file?format=events", content=content)


def test_events_count_real_rows(server):
    with events(server, 600) as response:
        reading, *progress, last = map(json.loads, response.iter_lines())
    assert reading["sheets"][0]["columns"][0]["samples"] == ["水稻栽培"] * 3
    assert progress == [{"done": done, "rows": 600} for done in (0, 256, 512, 600)]
    assert len(last["report"]["rows"]) == 600


def test_a_caller_that_leaves_ends_the_work(server):
    before = server.metric("grantpath_predictions_total")
    with events(server, MAX_ROWS) as response:
        next(response.iter_lines())
    eventually(lambda: not psutil.Process(server.process.pid).children(), "the upload's process to end")
    assert server.metric("grantpath_predictions_total") - before < MAX_ROWS / 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_upload_is_finished_when_every_process_is_told_to_stop(number):
    with running_server(prefix=[program("setsid")]) as own, events(own, 2000) as response:
        lines = response.iter_lines()
        next(lines)
        children = psutil.Process(own.process.pid).children()
        os.killpg(own.process.pid, number)
        for child in children:
            child.send_signal(number)
        *_, last = lines
        assert len(json.loads(last)["report"]["rows"]) == 2000
        assert own.process.wait(PATIENCE) == 0
        assert "Traceback" not in own.log


def zip_bomb():
    out = io.BytesIO()
    with (
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("x", "w") as part,
    ):
        for _ in range(MAX_UNPACKED_BYTES // 2**20 + 1):
            part.write(bytes(2**20))
    return out.getvalue()


def parquet_bomb():
    """One text of 8 MB, stored once, in each of 500 rows."""
    column = pyarrow.DictionaryArray.from_arrays([0] * 500, ["x" * 2**23])
    pyarrow.parquet.write_table(pyarrow.table({"title": column}), out := io.BytesIO(), store_schema=False)
    return out.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: bytes(MAX_UPLOAD_BYTES + 1), "larger than the limit"),
        (lambda: delimited([["title"], *[["x"]] * (MAX_ROWS + 1)]), "more than 20,000 rows"),
        (zip_bomb, "unpacks to more than"),
        (lambda: gzip.compress(bytes(2**20)) * (MAX_UNPACKED_BYTES // 2**20 + 1), "unpacks to more than"),
        pytest.param(
            parquet_bomb, "memory", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux's limit")
        ),
    ],
)
def test_a_file_past_a_limit_is_refused_and_the_service_goes_on(server, make, cause):
    response = upload(server, make())
    assert response.status_code == 413
    assert cause in response.json()["detail"]
    assert server.client.post("/infer", json={"title": "水稻栽培"}).status_code == 200
