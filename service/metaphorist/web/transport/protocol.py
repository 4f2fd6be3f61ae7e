"""One connection: uvicorn's HTTP on llhttp, with bounds on what a client can keep waiting or held.

This overrides uvicorn's internals, so pyproject.toml caps its version.
"""

import asyncio
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, cast

import httptools
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from metaphorist.web.refusals import Refusal, error_response, new_request_id
from metaphorist.web.state import ServerState
from metaphorist.web.transport.connections import Bound, Wait
from metaphorist.web.transport.flow import JoiningTransport, PipelineFlow
from metaphorist.web.transport.pace import Pace

_MAX_HEAD_BYTES = 64 * 1024
_MAX_HEADERS = 200
_MAX_PIPELINED = 64
_PIPELINED_BYTES = 2048  # what a waiting request takes, besides its body
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Connection(HttpToolsProtocol):
    """A request's scope has it as `connection`, and gets a `fault` if its body will never end."""

    def __init__(self, *, state: ServerState, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.held_bytes = 0
        self.is_lost = False
        self.on_lost: Callable[[], object] | None = None
        self._state = state
        self._phase: Wait | Literal["working", "closing"] = "silent"
        self._sending = Pace(state.settings.min_bytes_per_s)
        self._reading = Pace(state.settings.min_bytes_per_s)
        self._refused = Pace(state.settings.min_bytes_per_s)
        self._running: RequestResponseCycle | None = None
        self._ending: Refusal | None = None  # once set, nothing more is parsed
        self._is_in_body = False
        self._unparsed_bytes = self._unsent_bytes = 0

    @property
    def lag_s(self) -> float:
        """How far the client is behind, in sending or in reading."""
        return max(self._sending.lag_s, self._reading.lag_s)

    @property
    def unused_s(self) -> float:
        return max(self.lag_s, self._refused.lag_s)

    def mark_refused(self) -> None:
        """However busy it now looks, the connection may be closed to make room for another."""
        self._refused.start()

    def check(self) -> None:
        """Measure what was read since the last call, and drop a client that is too late."""
        unsent_bytes = self.transport.get_write_buffer_size()
        if not unsent_bytes:
            self._reading.stop()
        elif not self._unsent_bytes:
            self._reading.start()
        elif unsent_bytes < self._unsent_bytes:
            self._reading.credit(self._unsent_bytes - unsent_bytes)
        self._unsent_bytes = unsent_bytes
        self.held_bytes = unsent_bytes + self._unparsed_bytes
        for cycle, _ in self.pipeline:
            self.held_bytes += len(cycle.body) + _PIPELINED_BYTES
        lag_s = self._reading.lag_s if self._phase == "idle" else self.lag_s  # uvicorn times idling
        if lag_s > self._state.settings.client_timeout_s:
            self.drop("timeout")

    def drop(self, bound: Bound) -> None:
        if self.is_lost:
            return
        is_unread = self._phase == "working" or self.transport.get_write_buffer_size() > 0
        if self._phase != "closing":
            self._state.record_drop("slow_reader" if is_unread else cast(Wait, self._phase), bound)
        can_be_told = self._phase in ("half_sent", "slow_upload") and not is_unread
        if can_be_told and bound in ("timeout", "queue"):
            self._end_with(Refusal("client_timeout"))
            return
        if is_unread:  # or the kernel would keep trying to send the rest
            with suppress(OSError):
                own = self.transport.get_extra_info("socket")
                own.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self._state.connections.discard(self)
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = PipelineFlow(transport, self.pipeline)
        self.output = JoiningTransport(transport)
        self._sending.start()
        self._state.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_lost = True
        self._state.connections.discard(self)
        if self._running:  # uvicorn would tell only the last request of a pipeline
            self.cycle = self._running
            if self.on_lost:
                self.on_lost()
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        # These refer back to the connection, and would keep their bodies until a collection.
        self.pipeline.clear()
        self.cycle = self.scope = self._running = self.on_lost = None  # type: ignore[assignment]

    def resume_writing(self) -> None:
        super().resume_writing()
        self._reading.stop()
        self._unsent_bytes = 0

    def data_received(self, data: bytes) -> None:
        if self._ending:
            return
        self._unset_keepalive_if_required()
        if self._phase in ("silent", "idle"):
            self._wait_for("half_sent")
        self._unparsed_bytes += len(data)
        try:
            self._parse(data)
            self._check_head(self._unparsed_bytes)
        except httptools.HttpParserError:
            self._end_with(Refusal("invalid_http"))

    def on_headers_complete(self) -> None:
        self._check_head(len(self.url) + sum([len(n) + len(v) for n, v in self.headers]))
        if len(self.pipeline) >= _MAX_PIPELINED or self.parser.get_method() == b"CONNECT":
            raise httptools.HttpParserError
        self._unparsed_bytes = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._is_in_body = True
            self.headers = []  # trailers must not join the request's headers

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        if self.cycle is self._running:
            self._sending.credit(len(body))
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self._is_in_body:
            self._is_in_body = False
            super().on_message_complete()
            if self.cycle is self._running:
                self._start_working()
                self.flow.resume_reading()  # so as to see the client leave

    def on_response_complete(self) -> None:
        if self._is_in_body and self.cycle is self._running:  # answered early, and still sending
            self.transport.close()
        self._running = self.on_lost = None
        self._refused.stop()
        self._wait_for("idle")
        super().on_response_complete()
        if self._ending and not self._running and not self.transport.is_closing():
            self._end_with(self._ending)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        cycle.transport = self.output
        cast(dict[str, Any], cycle.scope)["connection"] = self
        if cycle.more_body:
            self._wait_for("slow_upload")
        else:
            self._start_working()
        super()._start_asgi_task(cycle, app)

    def _wait_for(self, phase: Wait | Literal["closing"]) -> None:
        self._phase = phase
        self._sending.start()

    def _start_working(self) -> None:
        self._phase = "working"
        self._sending.stop()

    def _parse(self, data: bytes) -> None:
        """httptools skips the body of a request that offers an upgrade, as Java's do by default.

        Such a request is parsed again without its offer.
        """
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as offer:
                method, version = self.parser.get_method(), self.parser.get_http_version()
                head = [b"%s %s HTTP/%s" % (method, self.url, version.encode())]
                head += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
                data = b"\r\n".join([*head, b"", data[offer.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)

    def _check_head(self, n_bytes: int) -> None:
        if n_bytes > _MAX_HEAD_BYTES or len(self.headers or ()) > _MAX_HEADERS:
            raise httptools.HttpParserError

    def _end_with(self, refusal: Refusal) -> None:
        """Answer the request being received with this, after those before it, and close."""
        self._ending = refusal
        self._unparsed_bytes = 0
        self.headers = []
        if self._is_in_body:
            cast(dict[str, Any], self.cycle.scope)["fault"] = refusal
            self.cycle.keep_alive = False
            self.cycle.message_event.set()
            if self.cycle is self._running:
                self._wait_for("closing")
        elif not self._running:
            self._answer(refusal)
            self._wait_for("closing")
            self.transport.write_eof()  # closing on unread bytes would reset, and lose the answer

    def _answer(self, refusal: Refusal) -> None:
        request_id = new_request_id()
        response = error_response(refusal, request_id)
        headers = [*self.server_state.default_headers, *response.raw_headers]
        headers += [(b"x-request-id", request_id.encode()), (b"connection", b"close")]
        head = STATUS_LINE[refusal.status] + b"".join(b"%s: %s\r\n" % pair for pair in headers)
        self.transport.write(head + b"\r\n" + response.body)
        self._state.record_request(
            request_id, "other", "other", refusal.status, self._sending.lag_s, code=refusal.code
        )
