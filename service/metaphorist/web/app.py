"""The routes."""

import mimetypes
from collections.abc import Callable, Coroutine
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from prometheus_client.exposition import choose_encoder
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from metaphorist.errors import InputError
from metaphorist.reply import Reply
from metaphorist.web.label_studio.routes import create_router
from metaphorist.web.refusals import Refusal
from metaphorist.web.routes.schemas import Health, Limits, LoadedModel, Models, errors
from metaphorist.web.routes.spec import describe_app
from metaphorist.web.state import ServerState
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.gateway import Gateway

_STATIC = Path(__file__).parent / "static"


class _DirectRoute(APIRoute):
    """Calls its endpoint with the request, without FastAPI's dependencies and validation."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def create_app(state: ServerState) -> FastAPI:
    app = FastAPI(
        title="metaphorist",
        version=version("metaphorist"),
        summary="Find metaphor in English text.",
        openapi_url=None,  # and so no documentation pages, which would load scripts from a CDN
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _no_route, RequestValidationError: _bad_parameter},
    )
    app.router.add_api_route(
        "/detect",
        detect,
        methods=["POST"],
        route_class_override=_DirectRoute,
        summary="Find the metaphors in text",
        response_model=Reply,
        response_description="Every token of every document, with its probability.",
        responses=errors(400, 401, 408, 413, 415, 422, 429, 500, 503),
    )
    paths = {"/detect"}
    for prefix, router in (
        ("", _create_operations(state)),
        ("", _create_pages(app, state)),
        ("/label-studio", create_router(state.detector)),
    ):
        app.include_router(router, prefix=prefix)
        paths |= {prefix + route.path for route in router.routes if isinstance(route, APIRoute)}
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which modules refuse
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Gateway, state=state, routes=paths)
    if state.settings.cors_origin:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=state.settings.cors_origin,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    return app


async def detect(request: Request) -> Response:
    """A reply of more than 256 KiB is sent in chunks, while the rest is still being scored."""
    exchange = Exchange.of(request)
    return await exchange.respond(await exchange.read_request())


def _create_operations(state: ServerState) -> APIRouter:
    router = APIRouter()
    detector = state.detector

    @router.get("/models", summary="List the loaded models and the limits", responses=errors(401))
    async def models() -> Models:
        loaded = [
            LoadedModel(
                name=name,
                kind=model.manifest.kind,
                version=detector.versions[name],
                threshold=model.manifest.threshold,
                device=model.device,
            )
            for name, model in detector.models.items()
        ]
        limits = Limits.model_validate(state.settings, from_attributes=True)
        return Models(default=detector.default_model, models=loaded, limits=limits)

    @router.get("/health/live", summary="Are the workers alive?", responses=errors(503))
    async def live() -> Health:
        """Restart the server when this fails."""
        state.check_live()
        return Health(status="ok")

    @router.get("/health/ready", summary="Are requests being taken?", responses=errors(503))
    async def ready() -> Health:
        """Send requests elsewhere when this fails. A full queue does not fail it."""
        state.check_ready()
        return Health(status="ok")

    @router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(state.metrics.registry), media_type=content_type)

    for probe in (live, ready):  # as `wget --spider` and some load balancers ask
        router.head(f"/health/{probe.__name__}", include_in_schema=False)(probe)
    return router


def _create_pages(app: FastAPI, state: ServerState) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @router.get("/openapi.json")
    async def spec() -> Response:
        return JSONResponse(describe_app(app, state.settings))

    return router


async def _no_route(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET, HEAD")
        message = f"This route takes {allowed}."
        raise Refusal("method_not_allowed", message, headers={"Allow": allowed})
    raise Refusal("not_found", "There is no such route. /openapi.json lists them.")


async def _bad_parameter(request: Request, error: RequestValidationError) -> NoReturn:
    first = error.errors()[0]
    field = str(first["loc"][1])
    raise InputError(f"{field}: {first['msg']}.", field=field)
