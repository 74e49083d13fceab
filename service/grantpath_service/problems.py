"""Every way in which a request can fail, and the RFC 9457 answer to it."""

from collections.abc import Mapping
from typing import Literal

import orjson
from starlette.responses import Response

from grantpath.messages import as_message
from grantpath.problems import Problem, problem

MEDIA_TYPE = "application/problem+json"

Reason = Literal[
    "invalid_json",
    "unauthorized",
    "forbidden",
    "not_found",
    "method_not_allowed",
    "stalled",
    "too_large",
    "compressed",
    "invalid_input",
    "overloaded",
    "caller_gone",
    "internal",
    "draining",
]

STATUSES: dict[Reason, tuple[int, str]] = {
    "invalid_json": (400, "Bad Request"),
    "unauthorized": (401, "Unauthorized"),
    "forbidden": (403, "Forbidden"),
    "not_found": (404, "Not Found"),
    "method_not_allowed": (405, "Method Not Allowed"),
    "stalled": (408, "Request Timeout"),
    "too_large": (413, "Content Too Large"),
    "compressed": (415, "Unsupported Media Type"),
    "invalid_input": (422, "Unprocessable Content"),
    "overloaded": (429, "Too Many Requests"),
    "caller_gone": (499, "Client Closed Request"),  # nobody receives it; the log and the metrics do
    "internal": (500, "Internal Server Error"),
    "draining": (503, "Service Unavailable"),
}


class Refusal(Exception):
    """Raise it in any route: the gate answers, counts and logs it. `detail` never quotes the request."""

    def __init__(
        self, reason: Reason, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.reason = reason
        self.field = field
        self.headers = headers

    def problem(self) -> Problem:
        """Its code is that of the detail's message, or else the reason."""
        return problem(*STATUSES[self.reason], as_message(str(self), self.reason), self.field)

    def response(self) -> Response:
        return problem_response(self.problem(), self.headers)


def overloaded() -> Refusal:
    return Refusal("overloaded", "the queue is full; send it again later", headers={"Retry-After": "1"})


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(orjson.dumps(problem), problem["status"], headers, MEDIA_TYPE)
