"""`POST /detect`."""

from fastapi import APIRouter, Request, Response

from metaphorist.reply import Reply
from metaphorist.request import DetectRequest
from metaphorist.web.routes.schemas import BODY_ERRORS
from metaphorist.web.transport.bodies import read_json
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.scoring import Scoring


async def answer(exchange: Exchange) -> Response:
    return await Scoring(exchange, await read_json(exchange, DetectRequest.check)).response()


def create_router() -> APIRouter:
    router = APIRouter()

    @router.post(
        "/detect",
        summary="Find the metaphors in text",
        response_model=Reply,
        response_description="Every token of every document, with its probability.",
        responses=BODY_ERRORS,
    )
    async def detect(request: Request) -> Response:
        """A reply of more than 256 KiB is sent in chunks, while the rest is still being scored."""
        return await answer(Exchange.of(request))

    return router
