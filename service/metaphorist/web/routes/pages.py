"""What a browser opens."""

import mimetypes
from dataclasses import asdict
from functools import cache
from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from metaphorist.fields import FIELDS
from metaphorist.web.routes.spec.openapi import describe_app
from metaphorist.web.settings import Settings

_STATIC = Path(__file__).parents[1] / "static"


def create_router(app: FastAPI, settings: Settings) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @cache
    def render_docs() -> str:
        from metaphorist.web.routes.spec.page import render_page  # its libraries slow the start

        return render_page(describe_app(app, settings))

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @router.get("/fields.json")
    async def fields() -> Response:
        return JSONResponse(
            {name: asdict(column) | {"values": None} for name, column in FIELDS.items()}
        )

    @router.get("/openapi.json")
    async def spec() -> Response:
        return JSONResponse(describe_app(app, settings))

    @router.api_route("/docs", methods=["GET", "HEAD"])
    def docs() -> Response:
        return HTMLResponse(render_docs())

    return router


def create_files() -> StaticFiles:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which modules refuse
    return StaticFiles(directory=_STATIC)
