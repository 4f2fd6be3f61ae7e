"""One request and its reply, as they pass between the connection and a route."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from metaphorist.web.refusals import Refusal, new_request_id
from metaphorist.web.state import ServerState
from metaphorist.web.transport.protocol import Connection

_REQUEST_ID = re.compile(rb"[\w.:=-]{1,128}")
_LINGER_S = 10
_MAX_WRITE_BYTES = 512 * 1024


class Exchange:
    """Stands between the server and a route as its `receive` and `send`."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, state: ServerState) -> None:
        self.state = state
        self.connection: Connection = scope["connection"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        offered_id = self.headers.get(b"x-request-id", b"")
        self.id = offered_id.decode() if _REQUEST_ID.fullmatch(offered_id) else new_request_id()
        self.reply_headers = [(b"x-request-id", self.id.encode())]
        self.status: int | None = None
        self.is_answered = False
        self.log_fields: dict[str, Any] = {}
        self.declared_bytes = int(self.headers.get(b"content-length", b"").lstrip(b"0") or 0)
        self.has_more_body = self.declared_bytes > 0 or b"transfer-encoding" in self.headers
        self.work_bytes = 0
        self.on_release: Callable[[], None] | None = None
        self._is_open = False
        self._scope = scope
        self._receive = receive
        self._send = send

    @staticmethod
    def of(request: Request) -> "Exchange":
        return cast(Exchange, request.scope["exchange"])

    @property
    def lag_s(self) -> float:
        return self.connection.lag_s

    def hold(self, work_bytes: int) -> None:
        """Take room in the queue for so much work, in place of what was held before."""
        self.state.admission.hold(self, work_bytes)
        self.work_bytes = work_bytes

    def evict(self) -> None:
        self.connection.drop("queue")

    @property
    def fault(self) -> Refusal | None:
        """Why the rest of the body will not come, if it will not."""
        return self._scope.get("fault")

    async def receive(self) -> Message:
        message = await self._receive()
        self.has_more_body = message.get("more_body", False) and not self.fault
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            self.connection.output.joins_next_write = self._scope["method"] != "HEAD"
            await self._write({**message, "headers": [*message["headers"], *self.reply_headers]})
            return
        # In pieces, so that a large reply keeps its room in the queue until it has been read.
        body, is_last = message.get("body", b""), not message.get("more_body", False)
        for start in range(0, len(body) or 1, _MAX_WRITE_BYTES):
            end = start + _MAX_WRITE_BYTES
            self._is_open = has_more = end < len(body) or not is_last or self.has_more_body
            await self._write({**message, "body": body[start:end], "more_body": has_more})
        self.is_answered = is_last

    def release(self) -> None:
        """Give up the place in the queue, and whatever work is left."""
        self.state.admission.release(self)
        if self.on_release:
            self.on_release()
            self.on_release = None

    async def linger(self) -> None:
        """Discard the rest of a body that was answered early.

        Most clients read only once they have sent everything, and would see a reset otherwise.
        """
        if self.is_answered and self._is_open:
            self.connection.mark_refused()
            await self._discard_body()
            await self._send({"type": "http.response.body"})

    async def pace_refusal(self) -> None:
        """In a flood, hold a refusal back, or clients that retry at once would take the cores."""
        if delay_s := self.state.admission.refusal_delay_s(self.declared_bytes):
            self.connection.mark_refused()
            if b"expect" not in self.headers:  # an unread body would wait in memory
                await self._discard_body()
            await asyncio.sleep(delay_s)

    async def _write(self, message: Message) -> None:
        if self.connection.is_lost:
            raise ClientDisconnect
        await self._send(message)

    async def _discard_body(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_S):
                while self.has_more_body:
                    await self.receive()
