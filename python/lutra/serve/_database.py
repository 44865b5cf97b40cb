"""What the server keeps in SQLite. A transaction is on the disk before its request is answered."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._core import FileError
from ._limits import MEGABYTE, Limits, Refusal, megabytes

VERSION = 1
ROW_BYTES = 1000
"""What a job or a provider counts for, so that empty ones cannot fill the disk."""

# Files have a table of their own, since SQLite rewrites the whole of a row that changes.
_SCHEMA = f"""
BEGIN;
CREATE TABLE keys (owner TEXT, identity TEXT, size INTEGER, PRIMARY KEY (owner, identity));
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, owner TEXT, idempotency_key TEXT, fingerprint TEXT, program TEXT, key TEXT,
    collection TEXT, fold INTEGER, release TEXT, seconds REAL, release_seconds REAL,
    state TEXT DEFAULT 'queued', resumed INTEGER DEFAULT 0, error TEXT, report TEXT,
    UNIQUE (owner, idempotency_key));
CREATE INDEX jobs_by_state ON jobs (state, owner);
CREATE TABLE collections (
    id TEXT PRIMARY KEY, owner TEXT, program TEXT, key TEXT, providers INTEGER, as_records INTEGER,
    is_open INTEGER DEFAULT 1);
CREATE TABLE providers (
    token TEXT PRIMARY KEY, collection TEXT REFERENCES collections ON DELETE CASCADE, position INTEGER,
    names TEXT, UNIQUE (collection, position));
CREATE TABLE files (holder TEXT, name, owner TEXT, size INTEGER, data BLOB, UNIQUE (holder, name));
CREATE INDEX files_by_owner ON files (owner, size);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Database:
    """Any thread may call it. One process has the folder at a time."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self._limits = limits
        self.lock = threading.RLock()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._claim = (folder / "lock").open("w")
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._connection = sqlite3.connect(
                folder / "lutra.sqlite", isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            for setting in (
                "auto_vacuum = FULL",
                "journal_mode = WAL",
                "synchronous = FULL",
                "foreign_keys = ON",
            ):
                self._connection.execute(f"PRAGMA {setting}")
            version = self.rows("PRAGMA user_version")[0][0]
            if version > VERSION:
                raise FileError(f"{folder}: its data is of version {version}, which needs a newer Lutra")
            if version == 0:
                self._connection.executescript(_SCHEMA)
        except BlockingIOError:
            raise FileError(f"{folder}: another server is using this folder") from None
        except (OSError, sqlite3.Error) as error:
            raise FileError(f"{folder}: cannot keep data here: {error}") from error

    def rows(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self.lock:
            return self._connection.execute(statement, values).fetchall()

    def insert(self, table: str, **values: Any) -> None:
        marks = ", ".join("?" * len(values))
        self.rows(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def add_file(self, owner: str, holder: str, name: str | int, data: bytes) -> None:
        self.insert("files", holder=holder, name=name, owner=owner, size=len(data), data=data)

    def file(self, holder: str, name: str | int) -> bytes | None:
        rows = self.rows("SELECT data FROM files WHERE holder = ? AND name = ?", holder, name)
        return rows[0][0] if rows else None

    def remove_files(self, holder: str) -> None:
        self.rows("DELETE FROM files WHERE holder = ?", holder)

    def require_room(self, owner: str, size: int) -> None:
        used = self.rows(
            """SELECT (SELECT total(size) FROM keys WHERE owner = ?)
                    + (SELECT total(size) FROM files WHERE owner = ?)
                    + ? * ((SELECT count(*) FROM jobs WHERE owner = ?)
                         + (SELECT total(providers) FROM collections WHERE owner = ?))""",
            *(owner, owner, ROW_BYTES, owner, owner),
        )[0][0]
        if used + size > (limit := self._limits.max_stored_mb * MEGABYTE):
            raise Refusal(
                413,
                f"storing {megabytes(size)} more would pass the limit of {megabytes(limit)} for a token, "
                f"which has {megabytes(used)}; delete keys, jobs or collections",
            )

    def require_idle(self, owner: str, column: str, value: str) -> None:
        """`column` is the server's own word: key or collection."""
        waiting = f"SELECT id FROM jobs WHERE state IN ('queued', 'running') AND owner = ? AND {column} = ?"
        if jobs := self.rows(waiting, owner, value):
            raise Refusal(409, f"job {jobs[0]['id']} needs this {column}; wait for it, or cancel it")
