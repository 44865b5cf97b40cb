"""Tokens. The server keeps only their digests, and a token's digest owns all that it makes."""

import hashlib
import re
from pathlib import Path

from .._core import FileError, read_text


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def read_owners(path: Path) -> frozenset[str]:
    """A token a line, less blank lines and those that start with `#`."""
    owners = set()
    for number, line in enumerate(read_text(str(path)).decode(errors="replace").splitlines(), 1):
        token = line.strip()
        if not token or token.startswith("#"):
            continue
        if not re.fullmatch(r"[!-~]+", token):
            raise FileError(f"{path}:{number}: a token is printable ASCII with no spaces, one on each line")
        owners.add(digest_of(token))
    if not owners:
        raise FileError(f"{path}: it has no token")
    return frozenset(owners)
