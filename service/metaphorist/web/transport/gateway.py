"""The one middleware: it checks the key, turns exceptions into replies, and keeps the record."""

import time
import traceback
from collections.abc import Set
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from metaphorist.errors import InputError
from metaphorist.web.logs import describe
from metaphorist.web.refusals import CLIENT_LEFT, Refusal, error_response
from metaphorist.web.state import ServerState
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.guards import ApiKey

PROBE_ROUTES = frozenset({"/health/live", "/health/ready", "/metrics", "/label-studio/health"})
PAGE_ROUTES = frozenset({"/", "/static"})
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_PAGE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        b"font-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),
]


class Gateway:
    def __init__(self, app: ASGIApp, *, state: ServerState, routes: Set[str]) -> None:
        self._app = app
        self._state = state
        self._routes = routes
        key = state.settings.api_key
        self._key = ApiKey(key.get_secret_value()) if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        exchange = Exchange(scope, receive, send, self._state)
        route = self._name_route(scope["path"])
        if route in PAGE_ROUTES:
            exchange.reply_headers += _PAGE_HEADERS
        status = None
        try:
            if self._key and route not in PROBE_ROUTES and route not in PAGE_ROUTES:
                self._key.check(exchange.headers.get(b"authorization", b""))
            # A copy, since the exchange refers to the server's scope and no cycle should form.
            await self._app({**scope, "exchange": exchange}, exchange.receive, exchange.send)
        except Exception as error:
            exchange.release()
            status = await self._answer_error(error, exchange, scope)
        finally:
            exchange.release()
            status = status or (exchange.status if exchange.is_answered else None) or CLIENT_LEFT
            self._record(exchange, scope["method"], route, status, time.perf_counter() - started)
        await exchange.linger()

    def _name_route(self, path: str) -> str:
        """Never the path as sent, which is unbounded and may hold a user's text."""
        if path in self._routes:
            return path
        return "/static" if path.startswith("/static/") else "other"

    async def _answer_error(self, error: Exception, exchange: Exchange, scope: Scope) -> int:
        if isinstance(error, ClientDisconnect):
            _forget_frames(error)
            return CLIENT_LEFT
        known = error if isinstance(error, Refusal | InputError) else Refusal("internal_error")
        exchange.log_fields["code"] = known.code
        if known.code == "internal_error":
            exchange.log_fields.update(describe(error.__cause__ or error))
        _forget_frames(error)
        if known.code == "queue_full":
            await exchange.pace_refusal()
        response = error_response(known, exchange.id)
        if exchange.status is None:  # else the connection is cut, and the JSON left incomplete
            await response(scope, exchange.receive, exchange.send)
        return response.status_code

    def _record(
        self, exchange: Exchange, method: str, route: str, status: int, duration_s: float
    ) -> None:
        self._state.metrics.count_request(route, status, duration_s)
        level = "info"
        if status >= 500 and exchange.log_fields.get("code") != "shutting_down":
            level = "error"
        elif status == 200 and route in PROBE_ROUTES:
            level = "debug"
        fields: dict[str, Any] = {
            "request_id": exchange.id,
            "method": method if method in _METHODS else "other",
            "route": route,
            "status": status,
            "duration_ms": round(duration_s * 1000, 2),
        }
        self._state.log.write(level, "request", **fields, **exchange.log_fields)


def _forget_frames(error: BaseException) -> None:
    """An exception and its frames form a cycle, which would keep a body until a collection."""
    traceback.clear_frames(error.__traceback__)
    error.__traceback__ = None
