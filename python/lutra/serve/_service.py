"""The server's parts, and the way of a run through them."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from ._batcher import Batcher
from ._catalogue import Catalogue
from ._collections import Collections
from ._database import Database
from ._jobs import Jobs
from ._keys import KeyStore
from ._limits import Limits, Refusal
from ._orders import Order
from ._runs import Outcome, Runs


class Service:
    def __init__(
        self,
        programs: Path,
        data: Path,
        owners: frozenset[str],
        limits: Limits,
        threads: int,
        checkpoint_seconds: float,
    ) -> None:
        self.owners = owners
        self.limits = limits
        self.catalogue = Catalogue(programs)
        database = Database(data, limits)
        self.keys = KeyStore(data / "keys", database, limits.max_loaded_keys)
        self.collections = Collections(database, self.catalogue, self.keys, limits.max_providers)
        self._runs = Runs(self.catalogue, self.keys, self.collections, limits, threads, checkpoint_seconds)
        self.jobs = Jobs(data / "checkpoints", database, self._runs, self.keys, self.collections, limits)
        self._batcher = Batcher(self._runs, self.keys, limits.max_wait_seconds)
        self._under_way: Counter[str] = Counter()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Jobs and short runs have a thread each, so that a long job holds up no request."""
        self.jobs.start()
        self._batcher.start()
        try:
            yield
        finally:
            self.jobs.stop()
            self._batcher.stop()

    @contextmanager
    def place(self, holder: str, most: int) -> Iterator[None]:
        """Taken on the event loop before a body is read, which bounds the memory that bodies take."""
        if self._under_way[holder] >= most:
            raise Refusal(429, f"the queue is full: the limit is {most} requests under way for a token")
        self._under_way[holder] += 1
        try:
            yield
        finally:
            self._under_way[holder] -= 1
            if not self._under_way[holder]:
                del self._under_way[holder]

    def accept(self, order: Order, idempotency_key: str | None, as_job: bool) -> Future[Outcome] | str:
        """The outcome to wait for, or the identifier of a job."""
        if idempotency_key is not None and (earlier := self.jobs.earlier(order, idempotency_key)):
            return earlier
        run = self._runs.read(order)
        self._runs.price(run)
        if order.release:
            self._runs.require_trustees(run.order)
        is_long = run.seconds > self.limits.max_wait_seconds
        if as_job or is_long or idempotency_key is not None or order.collection is not None or order.release:
            return self.jobs.add(order, run, idempotency_key)
        return self._batcher.add(run)
