"""HTTP requests to a server, on the standard library alone."""

import http.client
import json
import os
import ssl
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from . import _core
from ._values import PathLike
from ._wire import BINARY


class ServerError(_core.Error):
    """The server refused with the HTTP `status`, or a job failed, or at 0 no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class _Line:
    """One thread's connection, which ends with the thread."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.process = os.getpid()

    def __del__(self) -> None:
        self.connection.close()


class Connection:
    def __init__(self, url: str, token: str, ca_file: PathLike | None, timeout: float | None) -> None:
        self._url = url
        self._token = token.strip()
        self._timeout = timeout
        self._threads = threading.local()
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError as error:
            raise _core.InputError(f"{url}: {error}") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise _core.InputError(f"{url}: a server's address is like http://127.0.0.1:8700")
        if not (self._token.isascii() and self._token.isprintable()):
            raise _core.InputError("a token is one line of printable ASCII")
        self._address = parts.hostname, port or (443 if parts.scheme == "https" else 80)
        self._prefix = parts.path.rstrip("/")
        try:
            self._tls = ssl.create_default_context(cafile=ca_file) if parts.scheme == "https" else None
        except OSError as error:
            raise _core.FileError(f"{ca_file}: cannot read the certificate: {error}") from error

    def _own(self) -> http.client.HTTPConnection:
        line = getattr(self._threads, "line", None)
        # After a fork the socket is still the parent's.
        if line is None or line.process != os.getpid():
            line = self._threads.line = _Line(
                http.client.HTTPSConnection(*self._address, timeout=self._timeout, context=self._tls)
                if self._tls
                else http.client.HTTPConnection(*self._address, timeout=self._timeout)
            )
        return line.connection

    def _exchange(self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]) -> Reply:
        connection = self._own()
        was_open = connection.sock is not None
        try:
            connection.request(method, target, body, dict(headers))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        except BaseException as error:
            connection.close()
            # The server closes a connection that has been idle, which shows only at its next use.
            if not (
                was_open and isinstance(error, ConnectionError | ssl.SSLEOFError | ssl.SSLZeroReturnError)
            ):
                raise
        return self._exchange(method, target, body, headers)

    def request(
        self,
        method: str,
        *path: str,
        query: Mapping[str, Any] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Raises `ServerError` for all but success. `None` in `query` is left out."""
        target = self._prefix + "".join(f"/{quote(part, safe='')}" for part in path)
        if given := {name: value for name, value in (query or {}).items() if value is not None}:
            target += "?" + urlencode(given, doseq=True)
        sent = {"Authorization": f"Bearer {self._token}", "Content-Type": BINARY, **(headers or {})}
        try:
            reply = self._exchange(method, target, body, sent)
        except (OSError, http.client.HTTPException) as error:
            raise ServerError(f"{self._url}: no answer from the server: {error}") from error
        if reply.status < 300:
            return reply
        try:
            cause = reply.json()["detail"]
        except (ValueError, KeyError, TypeError):
            cause = f"{self._url}: the answer was {reply.status}, and not from a Lutra server"
        raise ServerError(cause, reply.status)
