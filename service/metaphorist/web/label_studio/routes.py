"""The routes of a Label Studio ML backend.

Label Studio sends its user's token and passwords along. They are never read, logged or echoed.
"""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import Any, Literal, TypeVar

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist.fields import TokenReply
from metaphorist.reply import DocumentReply, Header
from metaphorist.request import DetectRequest
from metaphorist.validation import check_fields
from metaphorist.web.label_studio.labeling_config import LabelingConfig
from metaphorist.web.routes.schemas import BODY_ERRORS
from metaphorist.web.transport.bodies import read_json
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.scoring import Scoring

_EXAMPLE_CONFIG = (
    '<View><Labels name="label" toName="text"><Label value="Metaphor"/></Labels>'
    '<Text name="text" value="$text"/></View>'
)

_Body = TypeVar("_Body", bound=BaseModel)


class SetupRequest(BaseModel):
    label_config: str | None = Field(default=None, alias="schema", examples=[_EXAMPLE_CONFIG])


class PredictRequest(BaseModel):
    tasks: list[dict[str, Any]] = Field(
        fail_fast=True, examples=[[{"id": 1, "data": {"text": "He absorbed the costs."}}]]
    )
    label_config: str = Field(examples=[_EXAMPLE_CONFIG])


class WebhookRequest(BaseModel):
    action: str | None = Field(default=None, examples=["ANNOTATION_CREATED"])


class BackendStatus(BaseModel):
    status: Literal["UP"] = "UP"


class BackendVersion(BaseModel):
    model_version: str


class Span(BaseModel):
    """Offsets are code points, end exclusive."""

    start: int
    end: int
    text: str | list[str] = Field(description="The word, or what a TextArea tag holds.")
    labels: list[str] = []
    choices: list[str] = []


class Region(BaseModel):
    id: str = Field(default="", description="Shared by a region and its attributes.")
    from_name: str
    to_name: str
    type: Literal["labels", "choices", "textarea"]
    score: float
    value: Span


class Prediction(BackendVersion):
    score: float = Field(description="The mean probability of the regions, or 0 without any.")
    result: list[Region]


class Predictions(BaseModel):
    results: list[Prediction] = Field(description="One for each task, in order.")


def create_router(detector: Detector) -> APIRouter:
    router = APIRouter(prefix="/label-studio", tags=["Label Studio"])

    @router.get(
        "/health", summary="Is the Label Studio backend up?", operation_id="label_studio_health"
    )
    async def health() -> BackendStatus:
        """Label Studio asks this before every batch."""
        return BackendStatus()

    @router.post(
        "/setup",
        summary="Connect a Label Studio project",
        operation_id="label_studio_setup",
        openapi_extra=_documented(SetupRequest),
        responses=BODY_ERRORS,
    )
    async def setup(request: Request) -> BackendVersion:
        """Check a project's labeling configuration, and give the version of its predictions."""
        xml = (await _read(request, SetupRequest)).label_config or ""
        # A project has an empty View until its labeling interface is set up.
        is_blank = "".join(xml.split()) in ("", "<View></View>", "<View/>")
        config = LabelingConfig.parse(_EXAMPLE_CONFIG if is_blank else xml, field="schema")
        header = detector.header(_detection([], config))
        return BackendVersion(model_version=_version(header, config))

    @router.post(
        "/predict",
        summary="Pre-annotate Label Studio tasks",
        operation_id="label_studio_predict",
        openapi_extra=_documented(PredictRequest),
        responses=BODY_ERRORS,
        response_model=Predictions,
    )
    async def predict(request: Request) -> Response:
        """Suggest a region for each metaphor in each task."""
        body = await _read(request, PredictRequest)
        config = LabelingConfig.parse(body.label_config, field="label_config")
        texts = [_text_of(task, number, config) for number, task in enumerate(body.tasks)]
        reply = await Scoring(Exchange.of(request), _detection(texts, config)).reply()
        version = _version(reply, config)
        results = [_prediction(document, version, config) for document in reply["documents"]]
        return Response(orjson.dumps({"results": results}), media_type="application/json")

    @router.post(
        "/webhook",
        summary="Take a Label Studio event",
        operation_id="label_studio_webhook",
        openapi_extra=_documented(WebhookRequest),
        responses=BODY_ERRORS,
    )
    async def webhook(request: Request) -> BackendStatus:
        """Accept an event and ignore it: the service does not learn while it runs."""
        await _read(request, WebhookRequest)
        return BackendStatus()

    return router


def _documented(body: type[BaseModel]) -> dict[str, Any]:
    content = {"application/json": {"schema": body.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


async def _read(request: Request, body: type[_Body]) -> _Body:
    return await read_json(Exchange.of(request), partial(check_fields, body))


def _text_of(task: dict[str, Any], number: int, config: LabelingConfig) -> str:
    data = task.get("data")
    text = config.text_of(data) if isinstance(data, dict) else None
    if text is None:
        raise InputError(
            f"tasks[{number}]: its data has no text in the field that the Text tag names.",
            field="tasks",
        )
    return text


def _detection(texts: list[str], config: LabelingConfig) -> DetectRequest:
    options = {"model": config.model, "threshold": config.threshold, "include": "metaphors"}
    return DetectRequest.check({"texts": texts, **options})


def _version(header: Header, config: LabelingConfig) -> str:
    """Label Studio skips tasks that have a prediction of this version, so it has the options."""
    parts = [header["model"], header["model_version"], str(header["threshold"])]
    return "-".join(parts + [attribute.field for attribute in config.attributes])


def _prediction(document: DocumentReply, version: str, config: LabelingConfig) -> dict[str, Any]:
    """A `Prediction` as plain dictionaries, which are much quicker to build."""
    tokens = [token for sentence in document["sentences"] for token in sentence["tokens"]]
    regions = [region for token in tokens for region in _regions(token, config)]
    score = round(fmean(token["probability"] for token in tokens), 4) if tokens else 0.0
    return {"model_version": version, "score": score, "result": regions}


def _regions(token: TokenReply, config: LabelingConfig) -> Iterator[dict[str, Any]]:
    """A metaphor's label, and its attributes, which belong to it by having its id."""
    shared = {"to_name": config.to_name, "score": token["probability"]}
    if config.attributes:
        shared["id"] = f"metaphor{token['start']}"
    span = {"start": token["start"], "end": token["end"], "text": token["text"]}
    value = {**span, "labels": [config.label]}
    yield {"from_name": config.from_name, "type": "labels", **shared, "value": value}
    for attribute in config.attributes:
        if filled := attribute.fill(token.get(attribute.field)):
            kind, own = filled
            yield {"from_name": attribute.from_name, "type": kind, **shared, "value": span | own}
