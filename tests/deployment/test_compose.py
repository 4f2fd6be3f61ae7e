"""The Compose files, as Compose itself resolves them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from metaphorist.web.settings import Settings

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services(program):
    docker = shutil.which("docker")
    has_plugin = (
        docker
        and not subprocess.run([docker, "compose", "version"], capture_output=True).returncode
    )
    compose = [docker, "compose"] if has_plugin else [program("docker-compose")]

    def resolve(*overrides, **variables):
        """As on a fresh clone: no .env, and no variables but the given ones."""
        files = [f"--file={name}" for name in ("compose.yaml", *overrides)]
        command = [*compose, f"--env-file={os.devnull}", *files, "config", "--format=json"]
        env = {name: os.environ[name] for name in ("PATH", "HOME")} | variables
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["services"]

    return resolve


def test_everything_is_published_on_loopback_only(services):
    published = {
        name: [(port["host_ip"], port["published"]) for port in service["ports"]]
        for name, service in services().items()
    }
    assert published == {
        "metaphorist": [("127.0.0.1", "8000")],
        "prometheus": [("127.0.0.1", "9090")],
        "grafana": [("127.0.0.1", "3000")],
    }


def test_mounted_folders_exist_and_are_read_only(services):
    volumes = [volume for service in services().values() for volume in service.get("volumes", [])]
    folders = [volume for volume in volumes if volume["type"] == "bind"]
    assert folders
    assert all(Path(folder["source"]).is_dir() and folder["read_only"] for folder in folders)


def test_every_setting_reaches_the_service(services):
    names = {f"METAPHORIST_{name.upper()}" for name in Settings.model_fields}
    service = services(**dict.fromkeys(names, "1234"))["metaphorist"]
    fixed = {"METAPHORIST_HOST", "METAPHORIST_PORT"}
    assert service["environment"] == dict.fromkeys(names - fixed, "1234")
    assert [(port["published"], port["target"]) for port in service["ports"]] == [("1234", 8000)]


def test_service_is_confined_and_has_time_to_finish(services):
    service = services()["metaphorist"]
    assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])
    minutes, seconds = service["stop_grace_period"].removesuffix("s").split("m")
    assert 60 * int(minutes) + int(seconds) > Settings.model_fields["shutdown_timeout_s"].default


def test_service_has_a_memory_limit_and_is_restarted(services):
    service = services()["metaphorist"]
    assert (int(service["mem_limit"]), service["restart"]) == (4 * 2**30, "unless-stopped")
    assert int(services(MEMORY_LIMIT="1g")["metaphorist"]["mem_limit"]) == 2**30


def test_grafana_has_viewers_and_no_account(services):
    settings = services()["grafana"]["environment"]
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    assert settings["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert settings["GF_AUTH_BASIC_ENABLED"] == "false"


@pytest.mark.parametrize(("overrides", "target"), [([], "cpu"), (["compose.gpu.yaml"], "gpu")])
def test_build_names_a_stage_and_arguments_of_the_dockerfile(services, overrides, target):
    build = services(*overrides, STANZA="true")["metaphorist"]["build"]
    dockerfile = Path(build["context"], build["dockerfile"]).read_text()
    assert (build["target"], build["args"]) == (target, {"STANZA": "true"})
    assert f" AS {target}\n" in dockerfile
    assert "ARG STANZA=false\n" in dockerfile


def test_gpu_override_reserves_a_gpu_and_insists_on_it(services):
    service = services("compose.gpu.yaml")["metaphorist"]
    [device] = service["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]
    assert service["environment"]["METAPHORIST_DEVICE"] == "cuda"
