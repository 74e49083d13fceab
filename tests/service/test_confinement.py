"""What the serving process does to its machine, seen through its system calls."""

import os
import re
from importlib.metadata import distributions

import psutil
import pytest

from servers import PATIENCE, eventually, program, running_server


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    """The calls before "ready" and after it, and the running threads, of a server held to one core."""
    trace = tmp_path_factory.mktemp("trace") / "calls"
    core = str(min(os.sched_getaffinity(0)))
    tracer = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-s200",
        "-o",
        trace,
        "-e",
        "%network,openat,mkdir,write",
    ]
    variables = {"PYTHONDONTWRITEBYTECODE": "1", "CUDA_VISIBLE_DEVICES": ""}
    with running_server(prefix=[*tracer, program("taskset"), "-c", core], env=variables) as server:
        process = psutil.Process(server.events("ready")[0]["pid"])
        try:
            eventually(lambda: "jieba/" in trace.read_text(), "the dictionary to be read")
            server.client.post("/infer", json={"title": "水稻的产量", "explain": True}).raise_for_status()
            threads = process.num_threads()
        finally:
            process.terminate()
        assert server.process.wait(PATIENCE) == 0
        first_line = server.log.splitlines()[0]
    starting, serving = trace.read_text().split(r"\"event\":\"ready\"")
    return {
        "starting": starting,
        "serving": serving,
        "all": starting + serving,
        "threads": threads,
        "log": first_line,
    }


def test_it_listens_on_loopback_and_connects_to_nothing(traced):
    assert re.search(r'bind\(.*"127\.0\.0\.1"', traced["starting"])
    assert not re.findall(r"(?:connect|sendto|sendm?msg)\(.*AF_INET.*", traced["all"])


def test_it_writes_no_file_and_trusts_no_shared_cache(traced):
    assert not re.findall(r".*(?:O_WRONLY|O_RDWR|O_CREAT|mkdir\(|jieba\S*\.cache).*", traced["all"])


def test_the_model_is_read_before_ready_and_the_dictionary_unasked_after_it(traced):
    assert ("/starters/" in traced["starting"], "/starters/" in traced["serving"]) == (True, False)
    assert ("jieba/" in traced["starting"], "jieba/" in traced["serving"]) == (False, True)


def test_it_imports_neither_torch_nor_the_training_code(traced):
    assert not re.findall(r"/(?:torch|grantpath_training|grantpath/network)/.*", traced["all"])


def test_its_threads_follow_the_cores_that_it_may_use(traced):
    assert traced["threads"] <= 3  # the event loop's, the model's and the one that loads


def test_auto_says_in_one_calm_line_what_it_chose_and_why(traced):
    assert re.search('"level":"info","event":"ready".*"device":"cpu","fallback_reason":"CUDA', traced["log"])


def test_only_one_build_of_onnx_runtime_is_installed():
    assert len({found.name for found in distributions()} & {"onnxruntime", "onnxruntime-gpu"}) == 1
