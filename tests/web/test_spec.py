import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from pydantic import TypeAdapter

from metaphorist.reply import Reply
from metaphorist.web.refusals import FILE_CODES

SPEC_FILE = Path(__file__).parents[2] / "openapi.yaml"


@pytest.fixture
def spec():
    return yaml.safe_load(SPEC_FILE.read_text("utf-8"))


def test_the_file_is_what_the_server_says(client, spec):
    served = client.get("/openapi.json").json()
    assert spec == served, "Run: python -m metaphorist.web.routes.spec > openapi.yaml"


def test_the_examples_are_valid(client, spec):
    operation = spec["paths"]["/detect"]["post"]
    for example in operation["requestBody"]["content"]["application/json"]["examples"].values():
        assert client.post("/detect", json=example["value"]).status_code == 200
    for example in operation["responses"]["200"]["content"]["application/json"][
        "examples"
    ].values():
        TypeAdapter(Reply).validate_python(example["value"], extra="forbid")


def test_schemathesis_finds_no_fault(server, spec, tmp_path):
    # Which models are loaded is not the file's to say, but valid requests need to know.
    model = spec["components"]["schemas"]["DetectRequest"]["properties"]["model"]
    model["anyOf"][0]["enum"] = ["mrbert", "bilstm-crf"]
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    command = [sys.executable, "-m", "schemathesis.cli", "--no-color", "--config-file"]
    command += [Path(__file__).with_name("schemathesis.toml"), "run", "spec.json"]
    command += ["--url", server.url, "--max-examples", "30", "--seed", "1"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_docs_page_has_every_route_field_and_code_and_needs_nothing_else(client, spec):
    page = client.get("/docs").text
    fields = spec["components"]["schemas"]["Token"]["properties"]
    assert all(f" {path}</code>" in page for path in spec["paths"])
    assert all(f"<code>{name}</code>" in page for name in (*fields, *FILE_CODES, "queue_full"))
    targets = set(re.findall(r'(?:href|src)="(.*?)"', page))
    anchors = {target for target in targets if target.startswith("#")}
    assert [anchor for anchor in anchors if f'id="{anchor[1:]}"' not in page] == []
    assert not [target for target in targets if "//" in target]
    assert {client.get(f"/{target}").status_code for target in targets - anchors} == {200}
