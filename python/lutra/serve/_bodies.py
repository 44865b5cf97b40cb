"""Reading what clients send. A file's kind is checked at its header, before any of it is kept."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from .._wire import HEADER, MAGIC, SERVER_KEY, Header, header_at
from ._keys import KeyStore
from ._limits import MEGABYTE, Refusal, megabytes
from ._orders import require_kind

SILENT_SECONDS = 30


async def _chunks(request: Request, most_mb: float) -> AsyncIterator[bytes]:
    most = most_mb * MEGABYTE
    too_large = f"the request is larger than the limit of {megabytes(most)}"
    if int(request.headers.get("content-length", 0)) > most:
        raise Refusal(413, too_large)
    stream, size = request.stream(), 0
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), SILENT_SECONDS):
            size += len(chunk)
            if size > most:
                raise Refusal(413, too_large)
            yield chunk
    except asyncio.TimeoutError:
        raise Refusal(408, f"nothing more of the request came for {SILENT_SECONDS} s") from None
    except ClientDisconnect:
        raise Refusal(400, "the request was cut short") from None


async def read_body(request: Request, most_mb: float) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, most_mb)])


async def receive_key(request: Request, most_mb: float, keys: KeyStore, owner: str) -> Header:
    """Streams it to the disk. Nothing past the length in its header is written."""
    chunks, chunk = _chunks(request, most_mb), b""
    while len(chunk) < HEADER.size and (more := await anext(chunks, b"")):
        chunk += more
    if len(chunk) < HEADER.size or not chunk.startswith(MAGIC):
        raise Refusal(422, "the body is not a Lutra file; send server.key as it is")
    header = header_at(chunk)
    require_kind(header, {SERVER_KEY}, "a server key")
    if header.size > most_mb * MEGABYTE:
        raise Refusal(413, f"the key is larger than the limit of {megabytes(most_mb * MEGABYTE)}")
    with keys.draft(owner, header) as draft:
        with draft.open("xb") as file:
            while chunk:
                if file.tell() + len(chunk) > header.size:
                    raise Refusal(422, "the body goes on past the end of the server key")
                file.write(chunk)
                chunk = await anext(chunks, b"")
        await run_in_threadpool(keys.add, owner, header, draft)
    return header
