"""POST /infer/file on the real server."""

import io
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from files.saving import GBK, delimited, parquet, xlsx
from grantpath_service.settings import MAX_UPLOAD_BYTES
from grantpath_service.uploads import MAX_ROWS, MAX_UNPACKED_BYTES
from servers import running_server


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
