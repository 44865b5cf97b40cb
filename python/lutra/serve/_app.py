"""The application: its description, and how each kind of failure reaches the client."""

import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from .. import _core
from ._limits import Refusal
from ._orders import public_message
from ._routes import router
from ._service import Service

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def _refusal_of(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, _core.Error):
        return Refusal(422, public_message(error))
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        return Refusal(422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}")
    if isinstance(error, OSError | sqlite3.OperationalError):
        logging.error("cannot store: %s", error)
        return Refusal(507, f"the server cannot store this: {getattr(error, 'strerror', error)}")
    return Refusal(500, "the request failed inside the server; its log says why")


async def _refuse(request: Request, error: Exception) -> JSONResponse:
    refusal = _refusal_of(error)
    return JSONResponse({"detail": str(refusal)}, refusal.status, _HEADERS.get(refusal.status))


def make_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with service.running():
            yield

    app = FastAPI(
        title="Lutra",
        version=_core.version(),
        description="Runs programs on encrypted inputs. Binary bodies are the `lutra` command's files.",
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_oauth2_redirect_url=None,
    )
    app.state.service = service
    app.include_router(router)
    expected = (
        Refusal,
        _core.Error,
        RequestValidationError,
        ValidationError,
        OSError,
        sqlite3.OperationalError,
    )
    # Starlette answers with the handler of `Exception` too, but then logs what it caught.
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, _refuse)
    return app
