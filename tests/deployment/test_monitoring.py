"""The alert rules and the dashboard, against a real Prometheus that scrapes the real service."""

import json
import math
import re
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from benchmarks.service import Service

DOCKER = Path(__file__).parents[2] / "docker"
CONFIG = DOCKER / "prometheus" / "prometheus.yml"
ALERTS = DOCKER / "prometheus" / "alerts.yml"
PANELS = json.loads((DOCKER / "grafana" / "dashboards" / "metaphorist.json").read_text())["panels"]


@pytest.fixture(scope="module")
def prometheus(program, tmp_path_factory):
    """Our configuration, with a faster scrape and the service's address on this machine."""
    executable, folder = program("prometheus"), tmp_path_factory.mktemp("prometheus")
    with Service() as service:
        config = yaml.safe_load(CONFIG.read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(CONFIG.parent / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{service.port}"]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        with (
            subprocess.Popen(
                [executable, *flags, f"--web.listen-address={address}"], cwd=folder
            ) as process,
            httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False) as client,
        ):
            try:
                send_traffic_until_scraped(service, client)
                yield client
            finally:
                process.terminate()


def send_traffic_until_scraped(service, prometheus):
    for _ in range(600):
        for model in ("mrbert", "bilstm-crf"):
            service.detect(text="He absorbed the costs. Prices soared again today.", model=model)
        with suppress(httpx.HTTPError):
            if query(prometheus, "min(changes(metaphorist_words_total[5m])) >= 2"):
                return
        time.sleep(0.1)
    pytest.fail("Prometheus did not scrape the service")


def query(prometheus, expression):
    response = prometheus.get("/query", params={"query": expression}).raise_for_status()
    return response.json()["data"]["result"]


@pytest.mark.parametrize(
    "arguments",
    [["check", "config", CONFIG], ["test", "rules", Path(__file__).parent / "alerts_test.yml"]],
    ids=["configuration is valid", "alerts fire when they should"],
)
def test_promtool(program, arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_every_dashboard_query_returns_numbers(prometheus, panel):
    assert panel["targets"]
    for target in panel["targets"]:
        series = query(prometheus, re.sub(r"\$__(rate_interval|range)", "5m", target["expr"]))
        assert series
        for one in series:
            assert math.isfinite(float(one["value"][1]))
            assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= {*one["metric"]}


def test_alerts_watch_series_that_exist_and_are_quiet(prometheus):
    selectors = re.findall(r"\b(?:metaphorist_\w+|up)\b(?:{[^}]*})?", ALERTS.read_text())
    assert selectors
    assert [selector for selector in selectors if not query(prometheus, selector)] == []
    [group] = prometheus.get("/rules").json()["data"]["groups"]
    assert {(rule["health"], rule["state"]) for rule in group["rules"]} == {("ok", "inactive")}


def test_addresses_and_names_agree_across_the_files():
    services = yaml.safe_load((DOCKER.parent / "compose.yaml").read_text())["services"]
    inside = {name: f"{name}:{s['ports'][0].rpartition(':')[2]}" for name, s in services.items()}
    [job] = yaml.safe_load(CONFIG.read_text())["scrape_configs"]
    assert job["static_configs"] == [{"targets": [inside["metaphorist"]]}]

    provisioning = DOCKER / "grafana" / "provisioning"
    sources = yaml.safe_load((provisioning / "datasources" / "prometheus.yaml").read_text())
    [source] = sources["datasources"]
    assert source["url"] == f"http://{inside['prometheus']}"
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}

    providers = yaml.safe_load((provisioning / "dashboards" / "metaphorist.yaml").read_text())
    folder = providers["providers"][0]["options"]["path"]
    assert f"./docker/grafana/dashboards:{folder}:ro,z" in services["grafana"]["volumes"]
