"""The OpenAPI spec: what FastAPI derives from the routes, and what it cannot see."""

import json
import re
from typing import Any

from fastapi import FastAPI

from metaphorist.fields import FIELDS
from metaphorist.request import DetectRequest
from metaphorist.web.settings import Settings
from metaphorist.web.state import PROBE_ROUTES

_REQUESTS: dict[str, dict[str, Any]] = {
    "text": {"summary": "One document", "value": {"text": "He absorbed the costs."}},
    "texts": {
        "summary": "Several documents, metaphors only",
        "value": {"texts": ["Prices soared.", "The bird soared."], "include": "metaphors"},
    },
    "tokens": {
        "summary": "Ready-made tokens, with the fast model",
        "value": {"tokens": [["Time", "flies", "."]], "model": "bilstm-crf", "threshold": 0.6},
    },
}
_TOKEN = {"index": 1, "text": "absorbed", "start": 3, "end": 11, "lemma": "absorb", "pos": "VERB"}
_SCORES = {"probability": 0.9712, "metaphor": True, "novelty": 0.21, "subject": 0, "object": 3}
_FINDINGS = {"kind": "indirect", "domain": "water"}
# The spec's names for the parts of a reply, which generated clients take for their classes.
_SCHEMA_NAMES = {
    "Reply": "DetectReply",
    "DocumentReply": "Document",
    "SentenceReply": "Sentence",
    "TokenReply": "Token",
}
_REPLY = {
    "model": "mrbert",
    "model_version": "3f9c2a1b",
    "threshold": 0.4,
    "offset_unit": "codepoint",
    "documents": [
        {
            "sentences": [
                {
                    "start": 0,
                    "end": 22,
                    "tokens": [dict.fromkeys(FIELDS) | _TOKEN | _SCORES | _FINDINGS],
                }
            ],
            "n_words": 4,
            "n_metaphors": 1,
            "density": 0.25,
            "n_content_words": 2,
            "n_content_metaphors": 1,
            "content_density": 0.5,
        }
    ],
}


def describe_app(app: FastAPI, settings: Settings) -> dict[str, Any]:
    ours = rf'(?<=["/])({"|".join(_SCHEMA_NAMES)})(?=")'
    spec: dict[str, Any] = json.loads(
        re.sub(ours, lambda name: _SCHEMA_NAMES[name[0]], json.dumps(app.openapi()))
    )
    detect = spec["paths"]["/detect"]["post"]
    reference = {"$ref": "#/components/schemas/DetectRequest"}
    detect["requestBody"] = {
        "required": True,
        "content": {"application/json": {"schema": reference, "examples": _REQUESTS}},
    }
    detect["responses"]["200"]["content"]["application/json"]["examples"] = {
        "metaphors": {"summary": "Metaphors only; the numbers are made up", "value": _REPLY}
    }
    spec["components"]["schemas"]["DetectRequest"] = _describe_request(settings)
    spec["components"]["securitySchemes"] = {
        "bearer": {"type": "http", "scheme": "bearer", "description": "If the server has a key."},
        "basic": {"type": "http", "scheme": "basic", "description": "The key is the password."},
    }
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            if path not in PROBE_ROUTES:
                operation["security"] = [{}, {"bearer": []}, {"basic": []}]
            for response in operation["responses"].values():
                if example := response["content"].get("application/json", {}).get("example"):
                    example["error"].setdefault("field", None)  # FastAPI drops a null
    return spec


def _describe_request(settings: Settings) -> dict[str, Any]:
    schema = DetectRequest.model_json_schema()
    fields = schema["properties"]
    fields["texts"]["anyOf"][0]["maxItems"] = settings.max_documents
    fields["tokens"]["anyOf"][0]["items"]["maxItems"] = settings.max_sentence_tokens
    inputs = {"text": "string", "texts": "array", "tokens": "array"}
    schema["oneOf"] = [
        {
            "required": [given],
            "properties": {
                name: {"type": kind if name == given else "null"} for name, kind in inputs.items()
            },
        }
        for given in inputs
    ]
    return schema
