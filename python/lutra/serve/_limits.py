"""The server's limits, and how it refuses."""

from dataclasses import dataclass, field
from typing import Any

MEGABYTE = 1_000_000


class Refusal(Exception):
    """An HTTP status, and a cause that is fit for the client to read."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def _limit(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Limits:
    """Each is also a flag of the command."""

    max_body_mb: float = _limit(64, "the size of a request that is not a key")
    max_key_mb: float = _limit(4000, "the size of a server key")
    max_stored_mb: float = _limit(10_000, "a token's keys, jobs and collections")
    max_seconds: float = _limit(3600, "the predicted work of a run")
    max_wait_seconds: float = _limit(10, "the predicted work above which a run becomes a job")
    max_queue: int = _limit(64, "a token's requests under way, and apart from those its unfinished jobs")
    max_providers: int = _limit(10_000, "the providers of a collection")
    max_loaded_keys: int = _limit(4, "the keys in memory")


def megabytes(size: float) -> str:
    return f"{size / MEGABYTE:.6g} MB"
