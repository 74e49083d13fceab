"""The one middleware: a request's id, its key, the answer to its failure, its metrics and its log line."""

import re
from random import randbytes
from time import perf_counter

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grantpath import InputError
from grantpath_service import metrics
from grantpath_service.key_format import SCOPES, Key
from grantpath_service.logs import log, stack_trace
from grantpath_service.problems import Refusal
from grantpath_service.service import Service

PROBES = ("/healthz", "/readyz")
# The page's own files hold no data, and it must load before it can ask for a key.
OPEN_PATHS = {*PROBES, "/"}
OPEN_FOLDER = "/page/"

_ANYONE, _SCRAPER = Key(), Key(scope="metrics")
_POLLED = {*PROBES, "/metrics"}
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = randbytes(8).hex().encode()
        key = _ANYONE
        status = 0
        fault: dict[str, object] = {}

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id), *_HEADERS]
            await send(message)

        try:
            key = scope["api_key"] = self._authenticate(scope, headers)
            _authorize(key, scope)
            await self._app(scope, receive, send_marked)
        except Exception as error:
            response, fault = _refuse(error)
            if not status:
                await response(scope, receive, send_marked)
        finally:
            self._service.bodies.release(scope)

        seconds = perf_counter() - started
        # The route's pattern, since the path is the caller's text.
        route = getattr(scope.get("route"), "path", "other")
        metrics.count_request(route, status, seconds)
        if "error" in fault or (self._service.settings.access_log and route not in _POLLED):
            log(
                "request",
                "error" if "error" in fault else "info",
                request_id=request_id.decode(),
                method=scope["method"],
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
                **({"key": key.name} if key.name else {}),
                **fault,
            )

    def _authenticate(self, scope: Scope, headers: dict[bytes, bytes]) -> Key:
        keys, path = self._service.keys, scope["path"]
        if scope["server"] and scope["server"][1] == self._service.settings.metrics_port:
            return _SCRAPER
        if not keys.required or path in OPEN_PATHS or path.startswith(OPEN_FOLDER):
            return _ANYONE
        if key := keys.find(headers, scope["method"]):
            return key
        challenge = {"WWW-Authenticate": f'{"Basic" if path == "/docs" else "Bearer"} realm="Grantpath"'}
        raise Refusal("unauthorized", "send a valid key as `Authorization: Bearer KEY`", headers=challenge)


def _authorize(key: Key, scope: Scope) -> None:
    """By what is allowed, so that a new route is closed to limited keys."""
    if key.scope and (scope["method"], scope["path"]) != SCOPES[key.scope]:
        raise Refusal("forbidden", f"this caller is limited to {' '.join(SCOPES[key.scope])}")


def _refuse(error: Exception) -> tuple[Response, dict[str, object]]:
    """The answer to an error, and what the log says of it."""
    refusal = _as_refusal(error)
    metrics.ERRORS.labels(refusal.reason).inc()
    details = {"error": stack_trace(error)} if refusal.reason == "internal" else {}
    return refusal.response(), {"reason": refusal.reason, **details}


def _as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case InputError():
            return Refusal("invalid_input", str(error), error.field)
        case RequestValidationError():
            fault = error.errors()[0]
            return Refusal("invalid_input", f"{fault['loc'][-1]}: {fault['msg']}", str(fault["loc"][-1]))
        case HTTPException(status_code=404):
            return Refusal("not_found", "there is no such route; /docs lists them")
        case HTTPException(status_code=405):
            return Refusal("method_not_allowed", "the route does not take this method", None, error.headers)
    return Refusal("internal", "the service failed; its log has the details under this X-Request-ID")
