"""What a browser opens."""

import mimetypes
from dataclasses import asdict
from functools import cache
from pathlib import Path

from fastapi import APIRouter, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse, JSONResponse

from metaphorist.fields import FIELDS
from metaphorist.web.routes.spec.openapi import describe_app
from metaphorist.web.settings import Settings

_STATIC = Path(__file__).parents[1] / "static"


def create_router(app: FastAPI, settings: Settings) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {p.relative_to(_STATIC).as_posix(): p for p in _STATIC.rglob("*") if p.is_file()}
    types = mimetypes.MimeTypes()  # Python's own: Windows may call a script text/plain
    types.add_type("text/javascript", ".js")

    @cache
    def render_docs() -> str:
        from metaphorist.web.routes.spec.page import render_page  # its libraries slow the start

        return render_page(describe_app(app, settings))

    @router.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return await static("index.html")

    @router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
    async def static(name: str) -> Response:
        # Not a FileResponse, which would keep a file open for every client that stops reading.
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), media_type=types.guess_type(name)[0])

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
