"""One request and its reply: the body within its limits, and the way through the queue."""

import asyncio
import json
import random
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from metaphorist.reply import Reply
from metaphorist.request import DetectRequest
from metaphorist.web.refusals import Refusal
from metaphorist.web.state import ServerState
from metaphorist.web.transport.guards import check_body_size, check_counts, check_held_reply_size
from metaphorist.web.workers.job import Chunk, Job

_REQUEST_ID = re.compile(rb"[\w.:=-]{1,128}")
_SHORT_BODY_BYTES = 2048
_LONG_BODY_BYTES = 64 * 1024
_MAX_WHOLE_REPLY_BYTES = 256 * 1024
_LINGER_S = 10
_UNWATCHED_S = 0.02  # a request that is done by then spares the task that watches its client


def new_request_id() -> str:
    return random.randbytes(8).hex()


class Exchange:
    """Stands between the server and a route as its `receive` and `send`."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, state: ServerState) -> None:
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        offered_id = self.headers.get(b"x-request-id", b"")
        self.id = offered_id.decode() if _REQUEST_ID.fullmatch(offered_id) else new_request_id()
        self.reply_headers = [(b"x-request-id", self.id.encode())]
        self.status: int | None = None
        self.is_answered = False
        self.log_fields: dict[str, Any] = {}
        self._receive = receive
        self._send = send
        self._state = state
        self._declared_bytes = int(self.headers.get(b"content-length", 0))
        self._received_bytes = 0
        self._has_more_body = self._declared_bytes > 0 or b"transfer-encoding" in self.headers
        self._is_streaming = False
        self._job: Job | None = None
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] | None = None

    @staticmethod
    def of(request: Request) -> "Exchange":
        return cast(Exchange, request.scope["exchange"])

    async def read_json(self) -> Any:
        """Read the body, if it is within the limit and the queue has room for it."""
        return _decode(await self._read_body())

    async def read_request(self) -> DetectRequest:
        body = await self._read_body()
        if len(body) < _LONG_BODY_BYTES:
            return DetectRequest.check(_decode(body))
        return await asyncio.to_thread(lambda: DetectRequest.check(_decode(body)))

    async def detect(self, request: DetectRequest) -> Reply:
        """The whole reply, for a route that makes something else of it."""
        content = bytearray()
        async for chunk in self._stream(self._submit(request)):
            content += chunk
            check_held_reply_size(len(content), self._state.settings)
        return cast(Reply, orjson.loads(content))

    async def respond(self, request: DetectRequest) -> Response:
        """A long reply is some 30 times its request, and so leaves as it is made."""
        job = self._submit(request)
        content = b""
        while len(content) <= _MAX_WHOLE_REPLY_BYTES:
            chunk = await self._next_chunk(job)
            content += chunk.content
            if chunk.is_last:
                return Response(content, media_type="application/json")
        return StreamingResponse(self._stream(job, content), media_type="application/json")

    async def receive(self) -> Message:
        if not self._has_more_body:
            return await self._receive()
        try:
            async with asyncio.timeout(self._state.settings.client_timeout_s):
                message = await self._receive()
        except TimeoutError:
            self._has_more_body = False
            raise Refusal("client_timeout", headers={"Connection": "close"}) from None
        self._has_more_body = message.get("more_body", False)
        self._received_bytes += len(message.get("body", b""))
        check_body_size(self._received_bytes, self._state.settings)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            await self._send({**message, "headers": [*message["headers"], *self.reply_headers]})
            return
        is_last = not message.get("more_body", False)
        self._is_streaming |= not is_last
        if self._is_streaming:
            try:
                async with asyncio.timeout(self._state.settings.client_timeout_s):
                    await self._send({**message, "more_body": not is_last or self._has_more_body})
            except TimeoutError:
                raise ClientDisconnect from None
        else:
            await self._send({**message, "more_body": self._has_more_body})
        self.is_answered = is_last

    def release(self) -> None:
        """Give up the place in the queue, and whatever work is left."""
        self._state.admission.release(self)
        self._drop_job()

    async def linger(self) -> None:
        """Discard the rest of a body that was answered early.

        Most clients read only once they have sent everything, and would see a reset otherwise.
        """
        if self.is_answered and self._has_more_body:
            await self._discard_body()
            await self._send({"type": "http.response.body"})

    async def pace_refusal(self) -> None:
        """In a flood, hold a refusal back, or clients that retry at once would take the cores."""
        if delay_s := self._state.admission.refusal_delay_s(self._declared_bytes):
            if b"expect" not in self.headers:  # an unread body would wait in memory
                await self._discard_body()
            await asyncio.sleep(delay_s)

    async def _discard_body(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_S):
                while self._has_more_body:
                    self._has_more_body = (await self._receive()).get("more_body", False)

    async def _read_body(self) -> bytes:
        state = self._state
        if self.headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise Refusal("unsupported_encoding", "Send the body without a Content-Encoding.")
        check_body_size(self._declared_bytes, state.settings)
        state.check_ready()
        state.admission.check(self, self._declared_bytes)
        state.admission.hold(self, 0)  # then by bytes that did arrive: a promise takes no room
        pieces = []
        while self._has_more_body:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            state.admission.hold(self, self._received_bytes)
            pieces.append(message["body"])
        self.log_fields["body_bytes"] = self._received_bytes
        return b"".join(pieces)

    def _submit(self, request: DetectRequest) -> Job:
        check_counts(request, self._state.settings)
        header = self._state.detector.header(request)
        self._drop_job()
        self._job = job = Job(request, header, is_short=self._received_bytes <= _SHORT_BODY_BYTES)
        self.log_fields.update(model=job.model, words=0)
        self._watcher = asyncio.get_running_loop().call_later(_UNWATCHED_S, self._watch, job)
        self._state.scheduler.submit(job)
        return job

    def _drop_job(self) -> None:
        if self._job and self._watcher:
            self._state.scheduler.drop(self._job)
            self._watcher.cancel()
        self._job = self._watcher = None

    def _watch(self, job: Job) -> None:
        self._watcher = asyncio.create_task(self._drop_when_client_leaves(job))

    async def _drop_when_client_leaves(self, job: Job) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._state.scheduler.drop(job)
        job.chunks.put_nowait(ClientDisconnect())

    async def _stream(self, job: Job, start: bytes = b"") -> AsyncIterator[bytes]:
        yield start
        del start
        is_last = False
        while not is_last:
            chunk = await self._next_chunk(job)
            is_last = chunk.is_last
            yield chunk.content

    async def _next_chunk(self, job: Job) -> Chunk:
        chunk = await job.chunks.get()
        if isinstance(chunk, Exception):
            raise chunk
        if not chunk.is_last:
            self._state.scheduler.acknowledge(job, chunk)
        self._state.metrics.count_words(
            job.model, n_words=chunk.n_words, n_metaphors=chunk.n_metaphors
        )
        self.log_fields["words"] += chunk.n_words
        return chunk


def _decode(body: bytes) -> Any:
    # Not orjson: this takes a byte order mark, and leaves a lone surrogate to be named by field.
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError as error:
        cause = f"byte {error.start} is not UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise Refusal("invalid_json", f'The body is not JSON such as {{"text": "..."}}: {cause}.')
