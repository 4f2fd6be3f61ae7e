"""A request's body: read within its limit and the queue's room, and decoded."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from metaphorist.runtime.host import release_free_memory
from metaphorist.web.refusals import Refusal
from metaphorist.web.transport.admission import SHORT_BODY_BYTES
from metaphorist.web.transport.exchange import Exchange
from metaphorist.web.transport.guards import check_body_size

_LONG_BODY_BYTES = 64 * 1024
_BOOK_BYTES = 2**20

_Checked = TypeVar("_Checked")


async def read_body(exchange: Exchange, *, is_file: bool = False) -> bytearray:
    state = exchange.state
    limit = "max_file_bytes" if is_file else "max_body_bytes"
    # A file waits for a reader, and requests that are sent ahead are one long job.
    least_bytes = SHORT_BODY_BYTES + 1 if is_file or exchange.connection.pipeline else 0

    def weigh(n_bytes: int) -> int:
        """The largest file weighs as much as the largest body."""
        if is_file:
            n_bytes = n_bytes * state.settings.max_body_bytes // state.settings.max_file_bytes
        return max(n_bytes, least_bytes)

    if exchange.headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise Refusal("unsupported_encoding", "Send the body without a Content-Encoding.")
    check_body_size(exchange.declared_bytes, state.settings, limit)
    state.check_ready()
    state.admission.enter(exchange, weigh(exchange.declared_bytes))
    body = bytearray()
    while exchange.has_more_body:
        message = await exchange.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        if exchange.fault:
            raise exchange.fault
        body += message["body"]
        check_body_size(len(body), state.settings, limit)
        # Until it is whole, a short body takes no room: stalled ones would use up their share.
        if len(body) > SHORT_BODY_BYTES or not exchange.has_more_body:
            exchange.hold(weigh(len(body)))
    exchange.log_fields["body_bytes"] = len(body)
    return body


async def read_json(exchange: Exchange, check: Callable[[Any], _Checked]) -> _Checked:
    body = await read_body(exchange)
    if len(body) < _LONG_BODY_BYTES:
        return check(_decode(body))
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(exchange.state.decoder, lambda: check(_decode(body)))


def _decode(body: bytearray) -> Any:
    """Empties the body, so that a book is in memory twice at most."""
    if len(body) > _BOOK_BYTES:  # decoding it is the peak of the server's memory
        release_free_memory()
    # Not orjson: this takes a byte order mark, and leaves a lone surrogate to be named by field.
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")  # as `loads` would
        body.clear()
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError as error:
        cause = f"byte {error.start} is not UTF-8"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise Refusal("invalid_json", f'The body is not JSON such as {{"text": "..."}}: {cause}.')
