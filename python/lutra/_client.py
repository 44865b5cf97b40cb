"""The client of `lutra-serve`."""

import contextlib
import json
import secrets
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core
from ._connection import Connection, Reply, ServerError
from ._keys import Ciphertext, ServerKey
from ._program import Program
from ._trustees import Release
from ._values import PathLike, Values, bind
from ._wire import IDEMPOTENCY_KEY, REPORT, RESULT, header_at

_FIRST_POLL_SECONDS, _LAST_POLL_SECONDS = 0.01, 0.5


class RemoteProgram(Program):
    """The interface of a server's program: enough to encrypt with."""

    name: str


def _result(reply: Reply, many: bool) -> Any:
    report = json.loads(reply.headers[REPORT])
    for message in report["warnings"]:
        warnings.warn(message, stacklevel=3)
    if header_at(reply.body).kind != RESULT:
        return Release(Release.from_bytes(reply.body)._core, many)
    return Ciphertext(Ciphertext.from_bytes(reply.body)._core, many, report["statistics"])


def _identity(key: ServerKey | str) -> str:
    return key if isinstance(key, str) else key.identity


class Job:
    """A run that the server keeps, with its result, until it is deleted."""

    def __init__(self, connection: Connection, identifier: str, many: bool = False) -> None:
        self._connection = connection
        self._many = many
        self.id = identifier

    def status(self) -> dict[str, Any]:
        """`state` is queued, running, done, failed or cancelled, and `progress` the fraction done."""
        return self._connection.request("GET", "jobs", self.id).json()

    def result(
        self, *, progress: Callable[[float], object] | None = None, timeout: float | None = None
    ) -> Any:
        """Waits for it. Raises `ServerError` if the job fails or is cancelled, or after `timeout` seconds."""
        start, pause = time.monotonic(), _FIRST_POLL_SECONDS
        while True:
            status = self.status()
            if progress:
                progress(status["progress"])
            if status["state"] not in ("queued", "running"):
                return _result(self._connection.request("GET", "jobs", self.id, "result"), self._many)
            if timeout is not None and time.monotonic() - start >= timeout:
                raise ServerError(f"job {self.id} is still {status['state']} after {timeout} s")
            time.sleep(pause)
            pause = min(1.5 * pause, _LAST_POLL_SECONDS)

    def cancel(self) -> None:
        """A job that has ended stays as it is."""
        self._connection.request("POST", "jobs", self.id, "cancel")

    def delete(self) -> None:
        self._connection.request("DELETE", "jobs", self.id)


class Collection:
    """Inputs from several providers, for a run to take."""

    def __init__(self, connection: Connection, identifier: str, tokens: Sequence[str] = ()) -> None:
        self._connection = connection
        self.id = identifier
        self.tokens = list(tokens)
        """One for each provider, in order. The server tells them only once, at the opening."""

    def status(self) -> dict[str, Any]:
        """`missing` has the indexes of the providers that have given nothing."""
        return self._connection.request("GET", "collections", self.id).json()

    def close(self) -> None:
        """It takes no more inputs. A run closes it too."""
        self._connection.request("POST", "collections", self.id, "close")

    def delete(self) -> None:
        self._connection.request("DELETE", "collections", self.id)


Inputs = Ciphertext | Collection | Sequence[Ciphertext]


class Client:
    """Runs programs on a `lutra-serve`. Threads may share it.

    `ca_file` is a certificate to trust in place of the system's. `timeout` is the longest silence in seconds.
    """

    def __init__(
        self, url: str, token: str, *, ca_file: PathLike | None = None, timeout: float | None = None
    ) -> None:
        self._connection = Connection(url, token, ca_file, timeout)

    def add_key(self, key: ServerKey) -> str:
        """The server keeps it until `remove_key`. Returns its identity."""
        if not isinstance(key, ServerKey):
            raise _core.InputError(f"only a ServerKey goes to a server, and this is a {type(key).__name__}")
        return self._connection.request("POST", "keys", body=bytes(key)).json()["identity"]

    def remove_key(self, key: ServerKey | str) -> None:
        self._connection.request("DELETE", "keys", _identity(key))

    def keys(self) -> list[str]:
        return [key["identity"] for key in self._connection.request("GET", "keys").json()]

    def programs(self) -> list[str]:
        return self._connection.request("GET", "programs").json()

    def program(self, name: str) -> RemoteProgram:
        program = RemoteProgram.from_bytes(self._connection.request("GET", "programs", name).body)
        program.name = name
        return program

    def run(
        self,
        program: RemoteProgram | str,
        /,
        *inputs: Inputs,
        public: Values = None,
        fold: bool = False,
        release: bool | Sequence[str] = False,
        server_key: ServerKey | str | None = None,
        idempotency_key: str | None = None,
        progress: Callable[[float], object] | None = None,
        **named: Any,
    ) -> Any:
        """As `lutra.run`, under the key of the inputs. Only a run with none needs `server_key`.

        With `release`, which is true or the names of outputs, it returns what `lutra.release` would.
        """
        reply, many = self._send(
            "runs", program, inputs, public, named, fold, release, server_key, idempotency_key
        )
        if reply.status == 200:
            if progress:
                progress(1.0)
            return _result(reply, many)
        job = Job(self._connection, reply.json()["id"], many)
        try:
            return job.result(progress=progress)
        finally:
            # With no idempotency key, the caller has no way back to this job.
            if idempotency_key is None:
                with contextlib.suppress(ServerError):
                    job.delete()

    def submit(
        self,
        program: RemoteProgram | str,
        /,
        *inputs: Inputs,
        public: Values = None,
        fold: bool = False,
        release: bool | Sequence[str] = False,
        server_key: ServerKey | str | None = None,
        idempotency_key: str | None = None,
        **named: Any,
    ) -> Job:
        """As `run`, but returns as soon as the job is on the server's disk."""
        once = secrets.token_hex(16) if idempotency_key is None else idempotency_key
        reply, many = self._send("jobs", program, inputs, public, named, fold, release, server_key, once)
        return Job(self._connection, reply.json()["id"], many)

    def job(self, identifier: str) -> Job:
        return Job(self._connection, identifier)

    def jobs(self) -> list[Job]:
        return [self.job(job["id"]) for job in self._connection.request("GET", "jobs").json()]

    def open_collection(
        self, program: RemoteProgram | str, key: ServerKey | str, providers: Sequence[str | Sequence[str]]
    ) -> Collection:
        """`providers` has what each must give: `["bids[0]", "bids[1]"]`, or `["choice"] * 100`."""
        if isinstance(providers, str):
            raise _core.InputError(f"providers is a list with an entry for each, such as [{providers!r}] * 3")
        plan = {
            "program": self._interface(program).name,
            "key": _identity(key),
            "providers": [[names] if isinstance(names, str) else list(names) for names in providers],
        }
        opened = self._connection.request(
            "POST",
            "collections",
            body=json.dumps(plan).encode(),
            headers={"Content-Type": "application/json"},
        ).json()
        return Collection(self._connection, opened["id"], opened["tokens"])

    def collection(self, identifier: str) -> Collection:
        return Collection(self._connection, identifier)

    def collections(self) -> list[Collection]:
        return [self.collection(each["id"]) for each in self._connection.request("GET", "collections").json()]

    def provide(self, inputs: Ciphertext) -> None:
        """The one thing that a provider's token can do. Sending the same ciphertext again changes nothing."""
        self._connection.request("PUT", "input", body=self._file_of(inputs))

    @staticmethod
    def _file_of(given: object) -> bytes:
        if not isinstance(given, Ciphertext):
            raise _core.InputError(f"an input is a Ciphertext, and this is a {type(given).__name__}")
        return bytes(given)

    def _interface(self, program: RemoteProgram | str) -> RemoteProgram:
        if isinstance(program, str):
            return self.program(program)
        if not isinstance(program, RemoteProgram):
            raise _core.InputError("a server runs only its own programs; get one with client.program(name)")
        return program

    def _send(
        self,
        route: str,
        program: RemoteProgram | str,
        inputs: Sequence[Any],
        public: Values,
        named: Mapping[str, Any],
        fold: bool,
        release: bool | Sequence[str],
        server_key: ServerKey | str | None,
        idempotency_key: str | None,
    ) -> tuple[Reply, bool]:
        """Also says whether the inputs were written as many records."""
        interface = self._interface(program)
        given = [each for it in inputs for each in (it if isinstance(it, Sequence) else [it])]
        collections = [each.id for each in given if isinstance(each, Collection)]
        if len(collections) > 1:
            raise _core.InputError("a run takes one collection at most")
        if idempotency_key is not None and not (idempotency_key.isascii() and idempotency_key.isprintable()):
            raise _core.InputError("an idempotency key is one line of printable ASCII")
        files = [each for each in given if not isinstance(each, Collection)]
        body = b"".join(map(self._file_of, files))
        bound, many = bind(interface.inputs, public, named)
        # This also refuses a secret input in the clear, before it can leave.
        body += json.dumps(_core.public_records(interface._core, bound)).encode()
        query = {
            "key": server_key and _identity(server_key),
            "collection": collections or None,
            "fold": fold or None,
            "release": "*" if release is True else release or None,
        }
        headers = {} if idempotency_key is None else {IDEMPOTENCY_KEY: idempotency_key}
        reply = self._connection.request(
            "POST", "programs", interface.name, route, query=query, body=body, headers=headers
        )
        return reply, not fold and (many or any(each._many for each in files))
