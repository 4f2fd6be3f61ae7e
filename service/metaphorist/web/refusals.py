"""Every error code of the service, its status, and the one shape in which it is sent."""

import json
import random
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from metaphorist.errors import InputError
from metaphorist.formats.documents import MissingColumnError

CLIENT_LEFT = 499  # never sent: it marks such requests in logs and metrics

FILE_CODES = {
    "unsupported_format": "The file is of a kind that holds no text, or that is not read.",
    "unreadable_file": "The file is damaged, or is not what its suffix says.",
    "no_text_layer": "The PDF is only an image, such as a scan.",
    "locked_file": "The file needs a password.",
    "missing_column": "The table has no such column. `choices` has those that it has.",
    "document_too_large": "The file's text, or the memory to read it, is over the limit.",
    "reading_timed_out": "Reading the file took longer than the limit.",
}
CODES: dict[str, tuple[int, str]] = {
    "invalid_http": (400, "The request is not valid HTTP/1.1, or its headers are too long."),
    "invalid_json": (400, "The body is not JSON."),
    "unauthorized": (401, "The API key is missing or wrong."),
    "not_found": (404, "There is no such route."),
    "method_not_allowed": (405, "The route does not take this method."),
    "client_timeout": (408, "The request stopped arriving, or arrived too slowly."),
    "body_too_large": (413, "The body is over the limit."),
    "unsupported_encoding": (415, "The body is compressed."),
    "invalid_input": (422, "A field has the wrong type or value."),
    "unknown_field": (422, "There is no such field."),
    "unknown_model": (422, "No model of that name is loaded."),
    "invalid_unicode": (422, "The text has a lone surrogate."),
    "too_many_documents": (422, "There are more documents than the limit."),
    "sentence_too_long": (422, "A ready-made sentence has more tokens than the limit."),
    "reply_too_large": (422, "A Label Studio request has more results than the limit."),
    **{code: (422, meaning) for code, meaning in FILE_CODES.items()},
    "queue_full": (429, "The queue is full. Send the request again after Retry-After seconds."),
    "internal_error": (500, "This request failed. The server's log has its request id."),
    "shutting_down": (503, "The server is stopping. Send the request again."),
    "worker_died": (503, "A worker has died, and the server is exiting. Try again later."),
}


class Refusal(Exception):
    """A request that is turned down for a reason other than one of its fields."""

    def __init__(
        self, code: str, message: str | None = None, *, headers: Mapping[str, str] | None = None
    ) -> None:
        self.status, default_message = CODES[code]
        super().__init__(message or default_message)
        self.code = code
        self.headers = headers


def new_request_id() -> str:
    return random.randbytes(8).hex()


def error_response(error: Refusal | InputError, request_id: str) -> Response:
    field = error.field if isinstance(error, InputError) else None
    fields: dict[str, Any] = {
        "code": error.code,
        "message": str(error),
        "field": field,
        "request_id": request_id,
    }
    if isinstance(error, MissingColumnError):
        fields["choices"] = error.columns
    body = json.dumps({"error": fields})
    if isinstance(error, InputError):
        return Response(body, 422, media_type="application/json")
    return Response(body, error.status, error.headers, media_type="application/json")
