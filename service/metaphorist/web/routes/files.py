"""The routes that take a file: `POST /extract` and `POST /detect/file`."""

import re
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from metaphorist.errors import InputError
from metaphorist.formats.sandbox import Sandbox
from metaphorist.reply import DocumentReply, Header
from metaphorist.request import DetectRequest
from metaphorist.validation import check_fields
from metaphorist.web.routes.schemas import FILE_ERRORS
from metaphorist.web.transport.bodies import read_body
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.scoring import Scoring
from metaphorist.web.uploads import reading
from metaphorist.web.uploads.options import FileDetectOptions, FileOptions
from metaphorist.web.uploads.reading import Extracted, ExtractedDocument, ExtractReply, Warnings
from metaphorist.web.workers.job import Extras

# The readers' messages name the command's flags, which are parameters here.
_FLAG = re.compile(rf"--(?:input-)?({'|'.join(FileOptions.model_fields).replace('_', '-')})\b")
_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "required": ["file"], "properties": {"file": _BINARY}}


class FileDocument(ExtractedDocument, DocumentReply):
    pass


class FileReply(Header, Warnings):
    documents: list[FileDocument]


def create_router() -> APIRouter:
    router = APIRouter()

    @router.post(
        "/extract",
        summary="Read the text of a file",
        response_model=ExtractReply,
        response_description="The file's documents, in order.",
        responses=FILE_ERRORS,
        openapi_extra=_documented(FileOptions),
    )
    async def extract(request: Request) -> Response:
        """The body is the file, or a form with one file and any of the parameters."""
        _, reply = await _read(request, FileOptions)
        return Response(orjson.dumps(reply), media_type="application/json")

    @router.post(
        "/detect/file",
        summary="Find the metaphors in a file",
        response_model=FileReply,
        response_description="As for `/detect`, with each document's id, columns and text.",
        responses=FILE_ERRORS,
        openapi_extra=_documented(FileDetectOptions),
    )
    async def detect_file(request: Request) -> Response:
        """`/extract` and `/detect` in one call. Offsets point into each document's `text`."""
        options, reply = await _read(request, FileDetectOptions)
        texts = [document["text"] for document in reply["documents"]]
        detection = DetectRequest.check({"texts": texts, **options.detection()})
        extras = Extras({"warnings": reply["warnings"]}, reply["documents"])
        return await Scoring(Exchange.of(request), detection, extras=extras).response()

    return router


async def _read(request: Request, model: type[FileOptions]) -> tuple[FileOptions, ExtractReply]:
    exchange = Exchange.of(request)
    settings = exchange.state.settings
    parameters = dict(request.query_params)
    check_fields(model, parameters)  # before the upload
    content_type = request.headers.get("content-type", "")
    body = bytes(await read_body(exchange, is_file=True))

    def work(sandbox: Sandbox) -> tuple[FileOptions, Extracted]:
        is_form = content_type.lower().startswith("multipart/form-data")
        content, fields = (
            sandbox.call(reading.split_form, body, content_type) if is_form else (body, {})
        )
        options = check_fields(model, fields | parameters)
        return options, sandbox.call(
            reading.extract,
            options.file(content),
            options.reading(),
            max_documents=settings.max_documents,
            max_bytes=settings.max_body_bytes,
        )

    try:
        options, (reply, n_bytes) = await exchange.state.readers.run(work)
    except InputError as error:
        error.args = (_name_parameters(str(error)),)
        raise
    exchange.hold(n_bytes)
    exchange.log_fields["documents"] = len(reply["documents"])
    reply["warnings"] = [_name_parameters(warning) for warning in reply["warnings"]]
    return options, reply


def _name_parameters(message: str) -> str:
    return _FLAG.sub(lambda flag: f"the parameter {flag[1].replace('-', '_')}", message)


def _documented(model: type[FileOptions]) -> dict[str, Any]:
    parameters = []
    for name, schema in model.model_json_schema()["properties"].items():
        schema |= schema.pop("anyOf", [{}])[0]  # a query has no null
        schema = {key: value for key, value in schema.items() if value is not None}
        description = schema.pop("description")
        parameters.append(
            {"name": name, "in": "query", "description": description, "schema": schema}
        )
    content = {
        "application/octet-stream": {"schema": _BINARY},
        "multipart/form-data": {"schema": _FORM},
    }
    return {"parameters": parameters, "requestBody": {"content": content}}
