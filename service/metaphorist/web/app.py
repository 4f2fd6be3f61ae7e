"""The application: its routes, behind the gateway."""

from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from metaphorist.web.label_studio import routes as label_studio
from metaphorist.web.refusals import Refusal
from metaphorist.web.routes import detect, files, operations, pages
from metaphorist.web.state import ServerState
from metaphorist.web.transport.gateway import Gateway

_DESCRIPTION = """\
```sh
curl http://127.0.0.1:8000/detect -d '{"text": "He absorbed the costs.", "include": "metaphors"}'
```

If the server has a key, send `Authorization: Bearer KEY`. After a reply with `Retry-After`, wait
that many seconds and send the request again.
"""


def create_app(state: ServerState) -> ASGIApp:
    api = create_api(state)
    shortcuts = {("POST", "/detect"): detect.answer}
    app = Gateway(api, state=state, routes=api.state.paths, shortcuts=shortcuts)
    if not state.settings.cors_origin:
        return app
    return CORSMiddleware(
        app,
        allow_origins=state.settings.cors_origin,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "X-Request-ID"],
        expose_headers=["Retry-After", "X-Request-ID"],
    )


def create_api(state: ServerState) -> FastAPI:
    api = FastAPI(
        title="metaphorist",
        version=version("metaphorist"),
        summary="Find metaphor in English text.",
        description=_DESCRIPTION,
        openapi_url=None,  # and so none of its documentation pages, which load scripts from a CDN
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            HTTPException: _no_route,
            Exception: _leave_to_gateway,
        },
    )
    api.state.paths = set()
    for router in (
        detect.create_router(),
        files.create_router(),
        operations.create_router(state),
        pages.create_router(api, state.settings),
        label_studio.create_router(state.detector),
    ):
        api.include_router(router)
        api.state.paths |= {route.path for route in router.routes if isinstance(route, APIRoute)}
    return api


async def _leave_to_gateway(request: Request, error: Exception) -> NoReturn:
    raise error


async def _no_route(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "GET, HEAD")
        message = f"This route takes {allowed}."
        raise Refusal("method_not_allowed", message, headers={"Allow": allowed})
    raise Refusal("not_found", "There is no such route. /docs lists them.")
