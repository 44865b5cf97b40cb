"""Short runs, whose clients wait for them. Nothing of them is stored."""

import threading
from concurrent.futures import Future

from ._keys import KeyStore
from ._runs import Outcome, Run, Runs

_Waiting = tuple[Run, Future[Outcome]]


class Batcher:
    """Takes the oldest request, and with it those that wait for the same program and key.

    It never waits for a batch to fill: requests gather while the one before is running.
    """

    def __init__(self, runs: Runs, keys: KeyStore, batch_seconds: float) -> None:
        self._runs = runs
        self._keys = keys
        self._batch_seconds = batch_seconds
        self._waiting: list[_Waiting] = []
        self._changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="batcher")

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def add(self, run: Run) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_running_or_notify_cancel()
        with self._changed:
            self._waiting.append((run, future))
            self._changed.notify()
        return future

    def _take(self) -> list[_Waiting]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if self._is_closed:
                return []
            taken, others = self._waiting[:1], self._waiting[1:]
            batch, seconds = taken[0][0].batch, taken[0][0].seconds
            self._waiting = []
            for run, future in others:
                joins = (
                    batch is not None and run.batch == batch and seconds + run.seconds <= self._batch_seconds
                )
                (taken if joins else self._waiting).append((run, future))
                seconds += run.seconds if joins else 0
            return taken

    def _answer(self, taken: list[_Waiting]) -> None:
        order = taken[0][0].order
        outcomes: list[Outcome | Exception]
        try:
            with self._keys.use(order.owner, order.key) as key:
                outcomes = [*self._runs.together(self._runs.call(), [run for run, _ in taken], key)]
        except Exception as error:
            outcomes = [error] * len(taken)
        for (_, future), outcome in zip(taken, outcomes, strict=True):
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _work(self) -> None:
        while taken := self._take():
            self._answer(taken)
