"""The Compose files and the Kubernetes manifests, read by their own tools."""

import json
import os
import re
import subprocess
from pathlib import Path, PurePosixPath

import kubernetes_validate
import yaml

from grantpath_cli.serve import serve
from grantpath_service.bodies import MAX_HELD_BYTES
from grantpath_service.settings import LONGEST_STOP_SECONDS
from grantpath_service.spreadsheet import MAX_AT_ONCE
from grantpath_service.uploads import MAX_MEMORY_BYTES
from servers import ROOT, environment, program

VARIABLES = {f"GRANTPATH_{option.name.upper()}" for option in serve.params} | {"GRANTPATH_API_KEYS"}
DEFAULTS = {option.name: option.default for option in serve.params}
MANUAL = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
MANIFESTS = list(yaml.safe_load_all((ROOT / "deploy/kubernetes/grantpath.yml").read_text()))
POD = MANIFESTS[0]["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]
WORKER_BYTES = 2**30  # the interpreter, and a transformer twice during a reload


def compose(*files, **variables):
    options = [f"--file={ROOT / name}" for name in ("docker-compose.yml", *files)]
    command = [program("docker-compose"), *options, f"--env-file={os.devnull}", "config", "--format=json"]
    return json.loads(subprocess.check_output(command, env=environment(variables)))


def test_the_stack_is_confined_and_needs_no_setting():
    stack = compose()
    assert set(stack["services"]) == {"grantpath", "prometheus", "grafana"}
    for name, service in stack["services"].items():
        assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}
        assert service["read_only"]
        assert name == "grantpath" or service["image"].split(":")[1].count(".") == 2
        for mount in service["volumes"]:
            assert mount["type"] == "volume" or (mount["read_only"] and Path(mount["source"]).exists())
    settings = stack["services"]["grantpath"]["environment"]
    assert set(settings) <= VARIABLES
    assert {name for name, value in settings.items() if value} == {"GRANTPATH_METRICS_PORT"}
    assert Path(stack["secrets"]["grantpath_key"]["file"]).read_text() == ""


def on_host(stack, setting):
    """The host's path of the file that this variable names in the container."""
    service = stack["services"]["grantpath"]
    mounts = {mount["target"]: mount["source"] for mount in service["volumes"]}
    mounts |= {secret["target"]: stack["secrets"][secret["source"]]["file"] for secret in service["secrets"]}
    path = PurePosixPath(service["environment"][setting])
    [found] = [
        Path(source, path.relative_to(target))
        for target, source in mounts.items()
        if path.is_relative_to(target)
    ]
    return found


def test_one_variable_mounts_a_bundle_and_one_the_keys(tmp_path):
    stack = compose(GRANTPATH_BUNDLE=str(tmp_path / "bundle"), GRANTPATH_KEY_FOLDER=str(tmp_path))
    assert on_host(stack, "GRANTPATH_MODEL") == tmp_path / "bundle"
    assert on_host(stack, "GRANTPATH_API_KEYS_FILE") == tmp_path / "keys"
    assert (
        on_host(compose(GRANTPATH_KEY_FILE=str(tmp_path / "key")), "GRANTPATH_API_KEYS_FILE")
        == tmp_path / "key"
    )


def test_one_variable_mounts_the_desks_and_one_the_archive(tmp_path):
    desks, archive = tmp_path / "desks.xlsx", tmp_path / "archive"
    stack = compose(GRANTPATH_DESKS_FILE=str(desks), GRANTPATH_ARCHIVE_FOLDER=str(archive))
    assert (on_host(stack, "GRANTPATH_DESKS"), on_host(stack, "GRANTPATH_ARCHIVE")) == (desks, archive)


def test_prometheus_holds_no_key_and_scrapes_a_port_that_is_not_published():
    services = compose()["services"]
    port = services["grantpath"]["environment"]["GRANTPATH_METRICS_PORT"]
    [job] = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"][0]["targets"] == [f"grantpath:{port}"]
    assert int(port) not in [published["target"] for published in services["grantpath"]["ports"]]
    assert "secrets" not in services["prometheus"]


def test_the_override_adds_the_gpu():
    service = compose("docker-compose.gpu.yml")["services"]["grantpath"]
    assert f" AS {service['build']['target']}\nENV GRANTPATH_DEVICE=cuda" in (ROOT / "Dockerfile").read_text()
    assert service["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_manifests_follow_the_schemas_of_kubernetes():
    for manifest in MANIFESTS:
        kubernetes_validate.validate(manifest, "1.34", strict=True)
    assert {variable["name"] for variable in CONTAINER["env"]} <= VARIABLES
    assert POD["enableServiceLinks"] is False  # they would overwrite GRANTPATH_PORT
    assert not any("subPath" in mount for mount in CONTAINER["volumeMounts"])  # it would freeze the keys


def setting(name):
    """Of the pod, or else the default."""
    given = {variable["name"]: variable["value"] for variable in CONTAINER["env"]}
    return int(given.get(f"GRANTPATH_{name.upper()}", DEFAULTS[name]))


def as_bytes(quantity):
    return int(quantity[:-2]) * {"Mi": 2**20, "Gi": 2**30}[quantity[-2:]]


def test_the_pod_has_memory_for_all_that_the_service_admits():
    in_memory = [volume["emptyDir"]["sizeLimit"] for volume in POD["volumes"] if "emptyDir" in volume]
    each_worker = WORKER_BYTES + MAX_HELD_BYTES + MAX_AT_ONCE * MAX_MEMORY_BYTES
    needed = setting("workers") * each_worker + sum(map(as_bytes, in_memory))
    assert as_bytes(CONTAINER["resources"]["limits"]["memory"]) >= needed


def test_no_stop_is_cut_short():
    assert POD["terminationGracePeriodSeconds"] > setting("drain_seconds") + LONGEST_STOP_SECONDS
    longest = DEFAULTS["drain_seconds"] + LONGEST_STOP_SECONDS
    period = re.findall(r"(\d+)([hms])", compose()["services"]["grantpath"]["stop_grace_period"])
    assert sum(int(number) * {"h": 3600, "m": 60, "s": 1}[unit] for number, unit in period) > longest
    assert int(re.search(r"--stop-timeout (\d+)", MANUAL)[1]) > longest


def test_the_manual_signals_a_container_in_a_way_that_keeps_its_restart_policy():
    commands = re.findall(r"^docker .*HUP.*", MANUAL, re.MULTILINE)
    assert {command.split()[2] for command in commands} == {"exec"}
