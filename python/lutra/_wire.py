"""What the client and the server agree on: a file's header, and the HTTP headers."""

import struct
from typing import NamedTuple

MAGIC = b"\x89LUTRA\r\n"
HEADER = struct.Struct("<8sH6x16sQ")
CHECKSUM_BYTES = 32
SECRET_KEY, SERVER_KEY, INPUTS, RESULT, TRUSTEE_KEY = 1, 3, 5, 6, 9

BINARY = "application/octet-stream"
REPORT = "Lutra-Report"
IDEMPOTENCY_KEY = "Idempotency-Key"


class Header(NamedTuple):
    """What a file claims to be. Only the library checks that."""

    kind: int
    key: str
    size: int


def header_at(data: bytes | bytearray, start: int = 0) -> Header:
    _, kind, key, payload = HEADER.unpack_from(data, start)
    return Header(kind, key.hex(), HEADER.size + payload + CHECKSUM_BYTES)
