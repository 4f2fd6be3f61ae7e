"""The manual's examples run, and its tables are complete."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from metaphorist.reply import Reply
from metaphorist.web.refusals import CODES
from metaphorist.web.routes.schemas import ErrorReply
from metaphorist.web.settings import Settings, flag_name

DOCS = Path(__file__).parents[2] / "docs"


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / "api.md").read_text("utf-8"), re.DOTALL)


def rows(pattern):
    return set(re.findall(pattern, (DOCS / "operations.md").read_text("utf-8"), re.MULTILINE))


@pytest.mark.parametrize(
    ("language", "needed", "command"),
    [
        ("sh", "curl", ["sh", "-e"]),
        ("python", sys.executable, [sys.executable]),
        ("js", "node", ["node", "--input-type=module"]),
    ],
    ids=["curl", "Python", "JavaScript"],
)
def test_the_example_finds_the_metaphor(server, program, tmp_path, language, needed, command):
    program(needed)
    example = "\n".join(examples(language))
    result = subprocess.run(
        command,
        input=example.replace("http://127.0.0.1:8000", server.url),
        env={**os.environ, "no_proxy": "127.0.0.1"},
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stderr
    assert re.search(r"\babsorbed\b", result.stdout)


def test_the_replies_shown_have_the_real_shape(client):
    reply, extracted, error = examples("json")
    TypeAdapter(Reply).validate_json(reply, extra="forbid")
    content = b"He absorbed the costs.\n"
    assert client.post("/extract?name=speech.txt", content=content).json() == json.loads(extracted)
    shown = ErrorReply.model_validate_json(error).error
    real = client.post("/detect", json={"text": "", "threshold": 2}).json()["error"]
    assert shown.model_dump(exclude_unset=True) == real | {"request_id": shown.request_id}


def test_every_setting_is_listed_with_its_default():
    fields = Settings.model_fields.items()
    expected = {(flag_name(name), str(field.default or "")) for name, field in fields}
    assert rows(r"^\| `(--[a-z-]+)` \| (?:`(.*?)` )?\|") == expected


def test_every_error_code_is_listed_with_its_status():
    expected = {(str(status), code) for code, (status, _) in CODES.items()}
    assert rows(r"^\| (\d+) \| `(\w+)`") == expected


def test_every_metric_is_listed_with_its_type(client):
    exposed = re.findall(r"^# TYPE (metaphorist_\w+) (\w+)", client.get("/metrics").text, re.M)
    assert rows(r"^\| `(metaphorist_\w+)` \| (\w+)") == set(exposed)
