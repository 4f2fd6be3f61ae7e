"""What a request must pass before it costs anything: the key and the limits."""

import base64
import hashlib
import hmac

from metaphorist.errors import InputError
from metaphorist.request import DetectRequest
from metaphorist.web.refusals import Refusal
from metaphorist.web.settings import Settings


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


def check_body_size(body_bytes: int, settings: Settings, setting: str) -> None:
    if body_bytes > (limit := getattr(settings, setting)):
        raise Refusal(
            "body_too_large",
            f"The body is over the limit of {limit} bytes. Split it into several requests, or "
            f"raise METAPHORIST_{setting.upper()}.",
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
