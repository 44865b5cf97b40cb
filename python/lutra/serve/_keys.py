"""Server keys: all of them on disk, and those last used in memory."""

import hashlib
import os
import secrets
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .._keys import ServerKey
from .._wire import Header
from ._database import Database
from ._limits import Refusal


@dataclass
class _Slot:
    key: ServerKey | None = None
    users: int = 0
    jobs: int = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class _Slots:
    """Room for so many keys. The least recently used one that is idle gives way."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._slots: OrderedDict[Path, _Slot] = OrderedDict()
        self._changed = threading.Condition()

    @contextmanager
    def take(self, path: Path, is_job: bool = False) -> Iterator[_Slot]:
        """Waits for a request to give up its slot, but not for a job, which may take hours."""
        with self._changed:
            while path not in self._slots and len(self._slots) >= self._most:
                if idle := next((other for other, slot in self._slots.items() if not slot.users), None):
                    self._slots.pop(idle).key = None
                elif all(slot.jobs for slot in self._slots.values()):
                    raise Refusal(429, f"the limit on loaded keys is {self._most}, and a job is using them")
                else:
                    self._changed.wait()
            slot = self._slots.setdefault(path, _Slot())
            self._slots.move_to_end(path)
            slot.users += 1
            slot.jobs += is_job
            self._changed.notify_all()
        try:
            yield slot
        finally:
            with self._changed:
                slot.users -= 1
                slot.jobs -= is_job
                if slot.key is None and not slot.users:
                    del self._slots[path]
                self._changed.notify_all()

    def forget(self, path: Path) -> None:
        with self._changed:
            if path in self._slots and not self._slots[path].users:
                del self._slots[path]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class KeyStore:
    def __init__(self, folder: Path, database: Database, most_loaded: int) -> None:
        self._folder = folder
        self._database = database
        self._slots = _Slots(most_loaded)
        self._arriving: Counter[str] = Counter()
        folder.mkdir(exist_ok=True)
        kept = {self._path(*row) for row in database.rows("SELECT owner, identity FROM keys")}
        for path in set(folder.glob("*.server-key")) - kept:
            path.unlink()

    def _path(self, owner: str, identity: str) -> Path:
        """Anyone can write any identity into a key, so owners never share a file."""
        return self._folder / f"{hashlib.sha256(f'{owner} {identity}'.encode()).hexdigest()}.server-key"

    def sizes(self, owner: str) -> dict[str, int]:
        rows = self._database.rows("SELECT identity, size FROM keys WHERE owner = ? ORDER BY rowid", owner)
        return {identity: size for identity, size in rows}

    def require(self, owner: str, identity: str) -> None:
        if not self._database.rows("SELECT 1 FROM keys WHERE owner = ? AND identity = ?", owner, identity):
            raise Refusal(404, f"this token has no server key {identity!r}; add it first")

    @contextmanager
    def draft(self, owner: str, header: Header) -> Iterator[Path]:
        """A place for a key that is arriving, which counts against its owner's room meanwhile."""
        path = self._folder / f"draft-{secrets.token_hex(16)}.server-key"
        with self._database.lock:
            replaced = self.sizes(owner).get(header.key, 0)
            self._database.require_room(owner, self._arriving[owner] + header.size - replaced)
            self._arriving[owner] += header.size
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
            with self._database.lock:
                self._arriving[owner] -= header.size

    def add(self, owner: str, header: Header, draft: Path) -> None:
        """It replaces a key of the same identity, which may have gained backends."""
        path = self._path(owner, header.key)
        with self._slots.take(path) as slot, slot.loading:
            slot.key = None
            key = ServerKey.load(draft)
            _sync(draft)
            with self._database.transaction():
                draft.replace(path)
                _sync(self._folder)
                self._database.rows("REPLACE INTO keys VALUES (?, ?, ?)", owner, header.key, header.size)
            slot.key = key

    def remove(self, owner: str, identity: str) -> None:
        path = self._path(owner, identity)
        with self._database.lock:
            self.require(owner, identity)
            self._database.require_idle(owner, "key", identity)
            self._database.rows("DELETE FROM keys WHERE owner = ? AND identity = ?", owner, identity)
            path.unlink(missing_ok=True)
        self._slots.forget(path)

    @contextmanager
    def use(self, owner: str, identity: str, *, is_job: bool = False) -> Iterator[ServerKey]:
        self.require(owner, identity)
        path = self._path(owner, identity)
        with self._slots.take(path, is_job) as slot:
            with slot.loading:
                key = slot.key = slot.key or ServerKey.load(path)
            yield key
