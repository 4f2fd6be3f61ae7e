"""The one middleware: it checks the key, turns exceptions into replies, and keeps the record."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping, Set

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from metaphorist.errors import InputError
from metaphorist.web.logs import describe
from metaphorist.web.refusals import CLIENT_LEFT, Refusal, error_response
from metaphorist.web.state import PROBE_ROUTES, ServerState
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.guards import ApiKey

_PAGE_ROUTES = frozenset({"/", "/docs", "/fields.json", "/static"})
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
    """`shortcuts` answer a method and path without the framework's layers, which take 0.03 ms."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        state: ServerState,
        routes: Set[str],
        shortcuts: Mapping[tuple[str, str], Callable[[Exchange], Awaitable[Response]]],
    ) -> None:
        self._app = app
        self._state = state
        self._routes = routes
        self._shortcuts = shortcuts
        key = state.settings.api_key
        self._key = ApiKey(key.get_secret_value()) if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Whatever the request is waiting for is cancelled when its connection is lost."""
        exchange = Exchange(scope, receive, send, self._state)
        if task := asyncio.current_task():
            exchange.connection.on_lost = task.cancel
        try:
            await self._answer(exchange, scope)
            await exchange.linger()
        except (asyncio.CancelledError, ClientDisconnect) as error:
            if not exchange.connection.is_lost:
                raise
            _forget_frames(error)

    async def _answer(self, exchange: Exchange, scope: Scope) -> None:
        started = time.perf_counter()
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = self._name_route(scope["path"])
        status = None
        try:
            if route in _PAGE_ROUTES:
                exchange.reply_headers += _PAGE_HEADERS
            elif self._key and route not in PROBE_ROUTES:
                self._key.check(exchange.headers.get(b"authorization", b""))
            if shortcut := self._shortcuts.get((method, route)):
                response = await shortcut(exchange)
                await response(scope, exchange.receive, exchange.send)
            else:
                # A copy, since the exchange refers to the server's scope and no cycle should form.
                await self._app({**scope, "exchange": exchange}, exchange.receive, exchange.send)
        except Exception as error:
            exchange.release()
            status = await self._answer_error(error, exchange, scope)
        finally:
            exchange.release()
            status = status or (exchange.status if exchange.is_answered else None) or CLIENT_LEFT
            time_s = time.perf_counter() - started
            self._state.record_request(
                exchange.id, method, route, status, time_s, **exchange.log_fields
            )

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


def _forget_frames(error: BaseException) -> None:
    """An exception and its frames form a cycle, which would keep a body until a collection."""
    traceback.clear_frames(error.__traceback__)
    error.__traceback__ = None
