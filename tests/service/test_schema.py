"""The API, fuzzed from its own schema."""

import subprocess
import sys

import pytest

from servers import PATIENCE, environment, running_server

KEY = "a-key-for-the-fuzzer"
SCHEMATHESIS = [
    *(sys.executable, "-m", "schemathesis.cli", "run"),
    f"--header=Authorization: Bearer {KEY}",
    "--checks=all",
    "--exclude-checks=positive_data_acceptance",  # no schema can say which codes `within` knows
    "--seed=1",
    "--suppress-health-check=all",
    f"--request-timeout={PATIENCE}",
]


@pytest.fixture(scope="module")
def guarded():
    with running_server(env={"GRANTPATH_API_KEYS": KEY}) as server:
        yield server


@pytest.mark.parametrize(
    ("route", "effort"),
    [
        ("/infer", ["--exclude-path=/infer/file", "--max-examples=50"]),
        # Each upload starts a process.
        ("/infer/file", ["--include-path=/infer/file", "--phases=fuzzing", "--max-examples=10"]),
    ],
    ids=["json", "uploads"],
)
def test_schemathesis_finds_no_fault(guarded, tmp_path, route, effort):
    command = [*SCHEMATHESIS, *effort, f"{guarded.url}/openapi.json"]
    variables = environment({"NO_PROXY": "127.0.0.1"})
    run = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert any(line["route"] == route and line["status"] in (200, 422) for line in guarded.events("request"))
