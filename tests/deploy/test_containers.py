"""The Compose files and the Kubernetes manifests, read by their own tools."""

import json
import os
import subprocess
from pathlib import Path

import kubernetes_validate
import yaml

from grantpath_cli.serve import serve
from servers import ROOT, environment, program

VARIABLES = {f"GRANTPATH_{option.name.upper()}" for option in serve.params} | {"GRANTPATH_API_KEYS"}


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
    assert not any(settings.values())
    assert Path(stack["secrets"]["grantpath_key"]["file"]).read_text() == ""


def test_one_variable_mounts_a_bundle_and_one_a_key(tmp_path):
    stack = compose(GRANTPATH_BUNDLE=str(tmp_path), GRANTPATH_KEY_FILE=str(tmp_path / "key"))
    service = stack["services"]["grantpath"]
    [mount] = service["volumes"]
    assert (mount["source"], mount["target"]) == (str(tmp_path), service["environment"]["GRANTPATH_MODEL"])
    assert stack["secrets"]["grantpath_key"]["file"] == str(tmp_path / "key")
    [job] = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert service["environment"]["GRANTPATH_API_KEYS_FILE"] == job["authorization"]["credentials_file"]


def test_the_override_adds_the_gpu():
    service = compose("docker-compose.gpu.yml")["services"]["grantpath"]
    assert f" AS {service['build']['target']}\nENV GRANTPATH_DEVICE=cuda" in (ROOT / "Dockerfile").read_text()
    assert service["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_the_manifests_follow_the_schemas_of_kubernetes():
    manifests = list(yaml.safe_load_all((ROOT / "deploy/kubernetes/grantpath.yml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.34", strict=True)
    pod = manifests[0]["spec"]["template"]["spec"]
    assert {variable["name"] for variable in pod["containers"][0]["env"]} <= VARIABLES
    assert pod["enableServiceLinks"] is False  # they would overwrite GRANTPATH_PORT
