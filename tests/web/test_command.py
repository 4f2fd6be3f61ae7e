"""`metaphorist serve`: its settings, and what stops it from starting."""

import json
import shutil

import httpx
import psutil
import pytest

from metaphorist import SetupError
from metaphorist.cli import main
from metaphorist.runtime.manifest import shipped_folder
from metaphorist.web.settings import Settings


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped_folder("bilstm-crf"), tmp_path / "mine")


def edit_manifest(folder, **fields):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.fixture
def failure(capsys, server):
    """The message of a start that must fail. Its port is taken, so that it can never serve."""

    def start(*flags):
        assert main(["serve", "--port", str(server.port), *map(str, flags)]) == 2
        return capsys.readouterr().err

    return start


def test_it_listens_on_loopback_alone_and_calls_nobody(server, client):
    client.post("/detect", json={"text": "Time flies."})
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {tuple(s.laddr) for s in sockets} == {("127.0.0.1", server.port)}


def test_folders_are_added_to_the_shipped_models_or_take_their_place(start_server, folder):
    namesake = shutil.copytree(folder, folder.with_name("bilstm-crf"))
    edit_manifest(namesake, threshold=0.123)
    env = {"METAPHORIST_DEFAULT_MODEL": "mine", "METAPHORIST_THREADS": "3"}
    server = start_server("--model", str(folder), "--model", f"{namesake}/", env=env)
    models = httpx.get(f"{server.url}/models", trust_env=False).json()["models"]
    assert {model["name"] for model in models} == {"mrbert", "bilstm-crf", "mine"}
    assert server.detect(text="Time flies.")["model"] == "mine"
    assert server.detect(text="Time flies.", model="bilstm-crf")["threshold"] == 0.123
    assert server.metric("metaphorist_workers") == 3


def test_a_damaged_model_stops_the_start(failure, folder):
    (folder / "model.onnx").write_bytes(b"cut short")
    assert "model.onnx is damaged" in failure("--model", folder)


def test_a_newer_model_format_stops_the_start(failure, folder):
    edit_manifest(folder, format_version=99)
    assert "format version 99" in failure("--model", folder)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "Cannot listen on 127.0.0.1"),
        (("--model", "no-such-folder"), "no-such-folder is not a folder"),
        (("--default-model", "other"), "Choose one of mrbert, bilstm-crf"),
        (("--threads", "0"), "--threads or METAPHORIST_THREADS"),
        (("--device", "tpu"), "'auto', 'cpu' or 'cuda'"),
        (("--api-key", ""), "not empty"),
        (("--cors-origin", "example.org"), "such as https://example.org"),
    ],
)
def test_a_bad_setting_stops_the_start_with_its_cause(failure, flags, cause):
    assert cause in failure(*flags)


def test_a_flag_overrides_its_variable_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("METAPHORIST_PORT", "9000")
    monkeypatch.setenv("METAPHORIST_MODEL", "a/one, b/two")
    monkeypatch.setenv("METAPHORIST_LOG_LEVEL", "DEBUG")
    monkeypatch.setenv("METAPHORIST_API_KEY", "")
    settings = Settings.read(port="9001")
    assert (settings.port, settings.model) == (9001, ("a/one", "b/two"))
    assert (settings.log_level, settings.api_key) == ("debug", None)


def test_the_variable_that_kubernetes_sets_is_not_taken_for_a_port(monkeypatch):
    monkeypatch.setenv("METAPHORIST_PORT", "tcp://192.0.2.1:80")
    assert Settings.read().port == 8000


def test_a_rejected_key_is_not_printed():
    with pytest.raises(SetupError, match="printable ASCII") as raised:
        Settings.read(api_key="Rosebud\u00e9")
    assert "Rosebud" not in str(raised.value)
