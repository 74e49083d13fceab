"""Puts the routes behind the gate."""

import mimetypes
from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from grantpath_service import page, routes, schema, spreadsheet
from grantpath_service.gate import Gate
from grantpath_service.service import Service


async def _leave_to_gate(request: Request, error: Exception) -> NoReturn:
    raise error


def create_app(service: Service) -> FastAPI:
    # Windows's registry may call these text/plain, and a browser then leaves /docs blank.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = FastAPIOffline(
        title="Grantpath",
        summary="Routes research proposals through a tree of disciplines.",
        version=version("grantpath"),
        redoc_url=None,
        static_url="/docs/files",
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
        exception_handlers={HTTPException: _leave_to_gate, RequestValidationError: _leave_to_gate},
        # FastAPI's own telemetry would export errors' messages if the environment asked for it.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    docs = list(app.router.routes)
    app.router.routes.clear()
    app.state.service = service
    app.add_middleware(Gate, service=service)
    # The gate checks the key; this only puts it in the schema, of a service that has keys.
    key = [Security(HTTPBearer(auto_error=False))] if service.keys.required else []
    refusals = schema.problems("unauthorized", "forbidden") if service.keys.required else {}
    for router in (routes.api, spreadsheet.router):
        app.include_router(router, dependencies=key, responses=refusals)
    app.include_router(routes.probes)
    app.include_router(page.router)
    app.router.routes.extend(docs)  # last, since routes are tried in order
    return app
