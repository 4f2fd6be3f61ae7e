"""A request's way through the workers, and its reply's way back."""

from collections.abc import AsyncIterator
from typing import cast

import orjson
from starlette.responses import Response, StreamingResponse

from metaphorist.reply import Reply
from metaphorist.request import DetectRequest
from metaphorist.web.transport.admission import SHORT_BODY_BYTES
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.guards import check_counts, check_held_reply_size
from metaphorist.web.workers.job import NO_EXTRAS, Extras, Job, ReplyChunk

_BRIEF_BODY_BYTES = 400  # a few milliseconds' work
_MAX_WHOLE_REPLY_BYTES = 256 * 1024


class Scoring:
    """Submits its request when made. The work is dropped when the exchange is released."""

    def __init__(
        self, exchange: Exchange, request: DetectRequest, *, extras: Extras = NO_EXTRAS
    ) -> None:
        self._exchange = exchange
        self._state = state = exchange.state
        check_counts(request, state.settings)
        self._job = job = Job(
            request,
            state.detector.header(request),
            is_short=exchange.work_bytes <= SHORT_BODY_BYTES,
            slice_tokens=state.detector.slice_tokens,
            extras=extras,
        )
        exchange.log_fields.update(model=job.model, words=0)
        exchange.on_release = lambda: state.scheduler.lanes.drop(job)
        # One client that sends sentence after sentence keeps nobody else waiting for the loop.
        previous, state.last_client = state.last_client, exchange.connection.client
        is_brief = exchange.work_bytes <= _BRIEF_BODY_BYTES
        state.scheduler.submit(job, may_run_here=is_brief and previous == state.last_client)

    async def reply(self) -> Reply:
        """The whole reply, for a route that makes something else of it."""
        content = bytearray()
        async for chunk in self._stream():
            content += chunk
            check_held_reply_size(len(content), self._state.settings)
        return cast(Reply, orjson.loads(content))

    async def response(self) -> Response:
        """A long reply is some 30 times its request, and so leaves as it is made."""
        content = b""
        while len(content) <= _MAX_WHOLE_REPLY_BYTES:
            chunk = await self._next_chunk()
            content += chunk.content
            if chunk.is_last:
                if len(content) <= _MAX_WHOLE_REPLY_BYTES:
                    self._exchange.release()  # a client that does not read it keeps no place
                return Response(content, media_type="application/json")
        return StreamingResponse(self._stream(content), media_type="application/json")

    async def _stream(self, start: bytes = b"") -> AsyncIterator[bytes]:
        yield start
        del start
        is_last = False
        while not is_last:
            chunk = await self._next_chunk()
            is_last = chunk.is_last
            yield chunk.content

    async def _next_chunk(self) -> ReplyChunk:
        job = self._job
        chunk = await job.chunks.get()
        if isinstance(chunk, Exception):
            raise chunk
        if not chunk.is_last:
            self._state.scheduler.lanes.acknowledge(job, chunk)
        self._state.metrics.count_words(
            job.model, n_words=chunk.n_words, n_metaphors=chunk.n_metaphors
        )
        self._exchange.log_fields["words"] += chunk.n_words
        return chunk
