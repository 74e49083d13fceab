import json
import subprocess

import pytest

from files.saving import GBK, xlsx
from servers import GRANTPATH, environment


@pytest.fixture
def infer(tmp_path):
    def infer(*args, env=None):
        command = [GRANTPATH, "infer", *args]
        return subprocess.run(
            command, cwd=tmp_path, env=environment(env), capture_output=True, encoding="utf-8"
        )

    return infer


def test_answers_go_to_stdout_and_bad_rows_set_the_status(infer, call, tmp_path):
    (tmp_path / "call.csv").write_bytes(GBK(call))
    run = infer("call.csv", "--top-k", "1", "--explain", "--within", "09", "--within", "08")
    first, bad, last = map(json.loads, run.stdout.splitlines())
    assert run.returncode == 1
    assert "error" in bad
    assert len(first["alternatives"]) == 1
    assert last["paths"][0]["evidence"]
    assert "项目名称 as title" in run.stderr
    assert "row 5: " in run.stderr
    assert (
        "1 with a declared code that disagrees, 0 with an unknown declared code, 1 with an error"
        in run.stderr
    )


def test_a_mapped_column_in_an_ascii_locale(infer, tmp_path):
    (tmp_path / "call.xlsx").write_bytes(xlsx([["About", "备注"], ["水稻栽培", "é"]]))
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = infer("call.xlsx", "--column", "about=title", "-o", "out.csv", env=plain)
    assert (run.returncode, run.stdout) == (0, "")
    assert "水稻栽培,é,09" in (tmp_path / "out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("out", "cause"),
    [("link.xlsx", "this is the input file"), ("out.doc", "must end in"), ("no/out.csv", "No such file")],
)
def test_a_bad_output_is_refused_and_the_input_is_untouched(infer, call, tmp_path, out, cause):
    (tmp_path / "call.xlsx").write_bytes(content := xlsx(call))
    (tmp_path / "link.xlsx").symlink_to("call.xlsx")
    run = infer("call.xlsx", "-o", out)
    assert run.returncode == 2
    assert cause in run.stderr
    assert (tmp_path / "call.xlsx").read_bytes() == content
