"""A run as a client asks for it, and its inputs as the library takes them."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from .. import _core
from .._program import Program
from .._values import _record
from .._wire import HEADER, INPUTS, MAGIC, RESULT, SECRET_KEY, TRUSTEE_KEY, Header, header_at
from ._limits import Refusal


@dataclass(frozen=True)
class Order:
    owner: str
    program: str
    key: str
    collection: str | None = None
    fold: bool = False
    release: Sequence[str] = ()
    """Names of outputs, or `*` for all."""
    body: bytes = field(default=b"", repr=False)

    def fingerprint(self) -> str:
        options = [self.program, self.key, self.collection, self.fold, list(self.release)]
        return hashlib.sha256(json.dumps(options).encode() + self.body).hexdigest()


def require_kind(header: Header, kinds: Collection[int], wanted: str) -> None:
    if header.kind in (SECRET_KEY, TRUSTEE_KEY):
        raise Refusal(
            422, "this is a secret key, which must never leave its owner; the server has not kept it"
        )
    if header.kind not in kinds:
        raise Refusal(422, f"this file is not {wanted}; the server has not kept it")


def read_files(body: bytes) -> tuple[list[tuple[str, _core.Ciphertext]], bytes]:
    """The encrypted files at the start of a body, each with its key's identity, and what follows them."""
    files: list[tuple[str, _core.Ciphertext]] = []
    start = 0
    while body.startswith(MAGIC, start):
        name = f"input {len(files) + 1}"
        if len(body) - start < HEADER.size:
            raise Refusal(422, f"{name}: the file is truncated: even its header is incomplete")
        header = header_at(body, start)
        require_kind(header, {INPUTS, RESULT}, "an encrypted input or a result")
        files.append((header.key, _core.Ciphertext.from_bytes(body[start : start + header.size], name)))
        start += header.size
    return files, body[start:]


def read_publics(program: Program, text: bytes) -> _core.Values:
    """A JSON object, or a list of them. It goes round `bind`, which takes some strings for paths."""
    values = _core.Values()
    if not text.strip():
        return values
    fields = {each.name: each for each in program.inputs}
    try:
        # Decimals stay text, which the library reads exactly.
        given = json.loads(text, parse_float=str, object_pairs_hook=_without_repeats)
        records = given if isinstance(given, list) else [given]
        if not records or not all(isinstance(record, dict) for record in records):
            raise ValueError("expected an object, or a list of them")
        json.dumps(given, ensure_ascii=False).encode()  # Half a surrogate pair is JSON, but is not text.
        values.add_records([_record(record.items(), fields) for record in records])
    except (ValueError, RecursionError) as error:
        raise Refusal(
            422, f"a body is encrypted files and then public values as JSON, but: {error}"
        ) from None
    return values


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a name is given twice")
    return members


def public_message(error: _core.Error) -> str:
    """A message of the library's, less the server's paths and the source that it quotes."""
    message = re.sub(r"/[^\n]*?\.server-key", "the server key", str(error).partition("\n")[0])
    return re.sub(r"^/[^:]*/", "", message)
