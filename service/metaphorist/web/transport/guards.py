"""What a request must pass before it costs anything: the key, the limits and room in the queue."""

import base64
import hashlib
import hmac
import time

from metaphorist.errors import InputError
from metaphorist.request import DetectRequest
from metaphorist.web.refusals import Refusal
from metaphorist.web.settings import Settings

_REQUEST_OVERHEAD_BYTES = 4096
_REFUSALS_PER_S = 200
_REFUSED_BYTES_PER_S = 50_000_000
_MAX_REFUSAL_DELAY_S = 2


class ApiKey:
    def __init__(self, key: str) -> None:
        self._digest = hashlib.sha256(key.encode()).digest()  # so that its length does not show

    def check(self, authorization: bytes) -> None:
        """Take `Bearer KEY`, or Basic with the key as the password of any user."""
        scheme, _, credentials = authorization.partition(b" ")
        offered = b""
        if scheme.lower() == b"bearer":
            offered = credentials.strip()
        elif scheme.lower() == b"basic":
            try:
                offered = base64.b64decode(credentials).partition(b":")[2]
            except ValueError:
                offered = b""
        if not hmac.compare_digest(hashlib.sha256(offered).digest(), self._digest):
            raise Refusal(
                "unauthorized",
                "The API key is missing or wrong. Send the header Authorization: Bearer KEY.",
                headers={"WWW-Authenticate": "Bearer"},
            )


class Admission:
    """The queue's bound: the room that accepted requests take, from first byte in to last out.

    For the event loop alone.
    """

    def __init__(self, capacity_bytes: int) -> None:
        self.capacity_bytes = capacity_bytes
        self.used_bytes = 0
        self._room: dict[object, int] = {}
        self._refusals_booked_until = 0.0

    def __len__(self) -> int:
        return len(self._room)

    def check(self, holder: object, body_bytes: int) -> int:
        """The room that such a body takes, or a refusal. An empty queue takes anything."""
        # Capped, so that the largest request still leaves room for others.
        room = min(body_bytes, self.capacity_bytes // 2) + _REQUEST_OVERHEAD_BYTES
        taken_by_others = self.used_bytes - self._room.get(holder, 0)
        if taken_by_others and taken_by_others + room > self.capacity_bytes:
            raise Refusal("queue_full", headers={"Retry-After": "1"})
        return room

    def hold(self, holder: object, body_bytes: int) -> None:
        room = self.check(holder, body_bytes)
        self.used_bytes += room - self._room.get(holder, 0)
        self._room[holder] = room

    def release(self, holder: object) -> None:
        self.used_bytes -= self._room.pop(holder, 0)

    def refusal_delay_s(self, body_bytes: int) -> float:
        """Zero until refusals run a second ahead of the rate at which they are cheap."""
        now = time.monotonic()
        cost_s = 1 / _REFUSALS_PER_S + body_bytes / _REFUSED_BYTES_PER_S
        ahead_s = min(max(self._refusals_booked_until - now, 0) + cost_s, 1 + _MAX_REFUSAL_DELAY_S)
        self._refusals_booked_until = now + ahead_s
        return max(ahead_s - 1, 0)


def check_body_size(body_bytes: int, settings: Settings) -> None:
    if body_bytes > settings.max_body_bytes:
        raise Refusal(
            "body_too_large",
            f"The body is over the limit of {settings.max_body_bytes} bytes. Split it into "
            "several requests, or raise METAPHORIST_MAX_BODY_BYTES.",
        )


def check_held_reply_size(reply_bytes: int, settings: Settings) -> None:
    """For a reply that is not streamed. The metaphors of prose take about 5 times its size."""
    limit = 8 * settings.max_body_bytes
    if reply_bytes > limit:
        raise Refusal(
            "reply_too_large",
            f"The results are over the limit of {limit} bytes. Send less text in one request, "
            "or raise the threshold.",
        )


def check_counts(request: DetectRequest, settings: Settings) -> None:
    if len(request.texts or ()) > settings.max_documents:
        raise InputError(
            f"texts: {len(request.texts or ())} documents are over the limit of "
            f"{settings.max_documents}. Send several requests, or raise METAPHORIST_MAX_DOCUMENTS.",
            code="too_many_documents",
            field="texts",
        )
    if request.tokens:
        longest = max(request.tokens, key=len)
        if len(longest) > settings.max_sentence_tokens:
            raise InputError(
                f"tokens[{request.tokens.index(longest)}]: a sentence of {len(longest)} tokens is "
                f"over the limit of {settings.max_sentence_tokens}. Send a list for each sentence.",
                code="sentence_too_long",
                field="tokens",
            )
