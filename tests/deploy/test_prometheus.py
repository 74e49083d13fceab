"""The real Prometheus, with the shipped configuration, against the real service."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
import yaml

from servers import PATIENCE, ROOT, eventually, example_proposals, program, running_server

RULES = ROOT / "deploy/prometheus/alerts.yml"
CASES = ROOT / "tests/deploy/alert_cases.yml"
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
ALERTS = yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
KEY = "a-key-for-prometheus"


@contextmanager
def running_prometheus(folder, server, key_file):
    """Yields a function that gives a query's values. Only the addresses and the pace are changed."""
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "1s"
    config["rule_files"] = [str(RULES.with_name(name)) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    job["static_configs"][0]["targets"] = [server.url.removeprefix("http://")]
    job["authorization"]["credentials_file"] = str(key_file)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]

    with (
        httpx.Client(base_url=f"http://{address}", timeout=PATIENCE, trust_env=False) as client,
        subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=folder) as process,
    ):

        def is_ready():
            assert process.poll() is None
            with suppress(httpx.ConnectError):
                return client.get("/-/ready").is_success

        def query(expression):
            reply = client.get("/api/v1/query", params={"query": expression}).raise_for_status().json()
            return [float(row["value"][1]) for row in reply["data"]["result"] if row["value"][1] != "NaN"]

        try:
            eventually(is_ready, "Prometheus")
            yield query
        finally:
            process.kill()


@pytest.fixture(scope="module")
def scraped(tmp_path_factory):
    """Prometheus's query function once it has seen two rounds of traffic, and the proposals sent."""
    program("prometheus")
    folder = tmp_path_factory.mktemp("prometheus")
    (key_file := folder / "key").write_text(KEY + "\n")
    proposals = [*example_proposals()[:19], {"title": "ᚠᚢᚦ ᚨᚱᚲ"}]
    with (
        running_server("--workers", 2, "--api-keys-file", key_file) as server,
        running_prometheus(folder, server, key_file) as query,
    ):
        server.client.headers.update({"authorization": f"Bearer {KEY}", "connection": "close"})

        def send(proposal):
            server.client.post("/infer", json=proposal).raise_for_status()
            server.client.post(
                "/infer/batch", json={"proposals": [proposal, {}, proposal]}
            ).raise_for_status()

        sent = 0
        for _ in range(2):  # a rate needs two samples
            with ThreadPoolExecutor(8) as pool:
                sent += 3 * len(list(pool.map(send, proposals)))
            eventually(lambda sent=sent: sum(query("grantpath_predictions_total")) >= sent, "a scrape")
        assert len({line["pid"] for line in server.events("request")}) == 2
        yield query, sent


def test_the_counters_of_two_workers_add_up_to_what_was_sent(scraped):
    query, sent = scraped
    assert query("sum(grantpath_predictions_total)") == [sent]
    assert query('grantpath_errors_total{reason="invalid_input"}') == [sent / 3]
    assert query('grantpath_model_workers{device=~"cpu|cuda"}') == [2]
    assert query("resets(grantpath_predictions_total[10m]) > 0") == []


@pytest.mark.parametrize("panel", PANELS, ids=[panel["title"] for panel in PANELS])
def test_each_panel_gets_data(scraped, panel):
    query, _ = scraped
    for target in panel["targets"]:
        assert query(re.sub(r"\$__(rate_interval|range)", "10m", target["expr"])), target["expr"]


def test_the_alerts_read_series_that_the_service_has(scraped):
    query, _ = scraped
    selectors = set(re.findall(r"(?:grantpath_\w+|\bup\b)(?:\{.*?\})?", " ".join(a["expr"] for a in ALERTS)))
    assert len(selectors) > len(ALERTS)
    assert [selector for selector in selectors if "device" not in selector and not query(selector)] == []


def test_promtool_fires_each_alert():
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if case["exp_alerts"]} == {rule["alert"] for rule in ALERTS}
    run = subprocess.run([program("promtool"), "test", "rules", CASES], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
