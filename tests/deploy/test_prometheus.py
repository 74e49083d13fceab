"""The real Prometheus, with the shipped configuration, against the real service."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from servers import PATIENCE, ROOT, eventually, example_proposals, program, running_server

RULES = ROOT / "deploy/prometheus/alerts.yml"
CASES = ROOT / "tests/deploy/alert_cases.yml"
PANELS = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
ALERTS = yaml.safe_load(RULES.read_text())["groups"][0]["rules"]
LAW_AND_COMPUTING = {
    "title": "云存储中个人信息的法律保护与加密算法",
    "abstract": "考察侵权的归责原则、证明责任与司法裁判，提出刑法和民法上的立法建议；"
    "设计基于属性加密的访问控制算法，并证明协议的安全性。",
}
OLD, NEW, SCRAPER = "the-callers-old-key", "the-callers-new-key", "a-key-for-prometheus"


def run_promtool(cases):
    run = subprocess.run([program("promtool"), "test", "rules", cases], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@contextmanager
def running_prometheus(folder, server, key_file):
    """Yields a function that gives a query's values. Only the addresses and the pace are changed.

    A second job scrapes the main port with a key, as an operator's own Prometheus would, and keeps only `up`.
    """
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "1s"
    config["rule_files"] = [str(RULES.with_name(name)) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    job["static_configs"][0]["targets"] = [urlsplit(server.events("ready")[0]["metrics_url"]).netloc]
    config["scrape_configs"].append(
        {
            "job_name": "own",
            "authorization": {"credentials_file": str(key_file)},
            "static_configs": [{"targets": [urlsplit(server.url).netloc]}],
            "metric_relabel_configs": [{"action": "drop", "source_labels": ["__name__"], "regex": ".+"}],
        }
    )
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
    """Prometheus's query function, and the proposals sent. The keys are rotated between two rounds."""
    program("prometheus")
    folder = tmp_path_factory.mktemp("prometheus")
    keys, own_key = folder / "keys", folder / "own-key"
    own_key.write_text(SCRAPER + "\n")
    keys.write_text(f"{OLD}\n{NEW}\n{SCRAPER} scope=metrics\n")
    proposals = [one | {"declared_codes": ["0301"]} for one in [*example_proposals()[:18], LAW_AND_COMPUTING]]
    proposals.append({"title": "ᚠᚢᚦ ᚨᚱᚲ"})
    with (
        running_server(
            "--workers", 2, "--api-keys-file", keys, "--metrics-port", 0, "--flag-rate", 1
        ) as server,
        running_prometheus(folder, server, own_key) as query,
    ):

        def send(proposal):
            server.client.post("/infer", json=proposal).raise_for_status()
            batch = {"proposals": [proposal, {}, proposal]}
            server.client.post("/infer/batch", json=batch).raise_for_status()

        def send_round(key, total):
            server.client.headers.update({"x-api-key": key, "connection": "close"})
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(send, proposals))
            eventually(lambda: sum(query("grantpath_predictions_total")) >= total, "a scrape")

        send_round(OLD, 3 * len(proposals))
        keys.write_text(f"{NEW}\n{SCRAPER} scope=metrics\n")
        server.wait_for("keys_reloaded", 2)
        assert server.client.get("/model").status_code == 401
        send_round(NEW, 6 * len(proposals))
        assert len({line["pid"] for line in server.events("request")}) == 2
        yield query, 6 * len(proposals)


def test_no_scrape_fails_while_the_keys_are_rotated(scraped):
    query, _ = scraped
    assert query("min_over_time(up[10m])") == [1, 1]


def test_the_share_of_undeclared_disciplines_is_of_the_answers_with_declared_codes(tmp_path):
    [panel] = [panel for panel in PANELS if panel["title"] == "Undeclared disciplines"]
    rates = {
        'grantpath_review_reasons_total{reason="undeclared_discipline"}': 15,
        'grantpath_review_reasons_total{reason="low_confidence"}': 30,
        "grantpath_declared_answers_total": 60,
        'grantpath_predictions_total{kind="NIR"}': 240,
    }
    expression = panel["targets"][0]["expr"].replace("$__rate_interval", "5m")
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": f"0+{rate}x10"} for name, rate in rates.items()],
        "promql_expr_test": [{"expr": expression, "eval_time": "10m", "exp_samples": [{"value": 0.25}]}],
    }
    (tmp_path / "case.yml").write_text(yaml.safe_dump({"tests": [case]}))
    run_promtool(tmp_path / "case.yml")


def test_real_answers_reach_the_panel_of_undeclared_disciplines(scraped):
    query, _ = scraped
    [panel] = [panel for panel in PANELS if panel["title"] == "Undeclared disciplines"]
    [share] = query(panel["targets"][0]["expr"].replace("$__rate_interval", "10m"))
    assert 0 < share < 1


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
    run_promtool(CASES)
