import json
import signal
import subprocess

import pytest
from click.testing import CliRunner

from files.saving import GBK, delimited, xlsx
from grantpath_cli.main import main
from servers import GRANTPATH, environment, eventually, program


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
    assert run.stderr.startswith("Checked the declared codes of 1 of 3 rows: 1 with a declared code that dis")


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
def test_a_bad_output_is_refused_and_the_input_is_untouched(call, tmp_path, out, cause):
    (tmp_path / "call.xlsx").write_bytes(content := xlsx(call))
    (tmp_path / "link.xlsx").symlink_to("call.xlsx")
    run = CliRunner().invoke(main, ["infer", str(tmp_path / "call.xlsx"), "-o", str(tmp_path / out)])
    assert run.exit_code == 2
    assert cause in run.stderr
    assert (tmp_path / "call.xlsx").read_bytes() == content


@pytest.mark.parametrize(
    ("shell", "cause"),
    [
        ('"$0" infer call.csv >/dev/full', "No space left on device"),
        ('"$0" --help >/dev/full', "No space left on device"),
        ('ulimit -f 2; "$0" infer call.csv -o out.xlsx', "out.xlsx: File too large"),
        ('ulimit -f 2; "$0" evaluate call.csv --report out.html >/dev/null', "out.html: File too large"),
    ],
    ids=["stdout", "help", "workbook", "report"],
)
def test_a_failed_write_is_one_line_and_keeps_the_earlier_file(tmp_path, shell, cause):
    (tmp_path / "call.csv").write_bytes(delimited([["title", "codes"], ["水稻栽培", "0901"]]))
    earlier = [tmp_path / name for name in ("out.html", "out.xlsx")]
    for path in earlier:
        path.write_text("earlier")
    command = [program("bash"), "-c", shell, GRANTPATH]
    run = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (2, f"Error: {cause}\n")
    assert [path.read_text() for path in earlier] == ["earlier"] * 2
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(tmp_path, number):
    (tmp_path / "call.csv").write_bytes(delimited([["title"], *[["水稻栽培"]] * 20_000]))
    with subprocess.Popen(
        [GRANTPATH, "infer", "call.csv", "-o", "out.xlsx"],
        cwd=tmp_path,
        env=environment({"TMPDIR": str(tmp_path)}),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # the tests may run under nohup
    ) as process:
        eventually(lambda: list(tmp_path.glob("tmp*/*")), "the spooled rows")
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert [path.name for path in tmp_path.iterdir()] == ["call.csv"]


def test_help_can_be_piped_in_a_western_code_page(infer):
    run = infer("--help", env={"PYTHONIOENCODING": "cp1252"})
    assert (run.returncode, "--column" in run.stdout) == (0, True)


def test_a_flag_rate_may_be_a_percentage(tmp_path):
    (path := tmp_path / "call.csv").write_text("title\nrice")
    percent, share, bare = (
        CliRunner().invoke(main, ["infer", str(path), "--flag-rate", rate]) for rate in ("7%", "0.07", "7")
    )
    assert (percent.exit_code, percent.stdout) == (0, share.stdout)
    assert (bare.exit_code, "0.08 or 8%" in bare.stderr) == (2, True)
