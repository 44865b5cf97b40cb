"""Jobs: runs that are stored, and that outlive the process."""

import json
import logging
import secrets
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import _core
from .._keys import ServerKey
from ._collections import Collections
from ._database import ROW_BYTES, Database
from ._keys import KeyStore
from ._limits import Limits, Refusal
from ._orders import Order, public_message
from ._runs import Outcome, Run, Runs

_RETRY_SECONDS = 5


class Jobs:
    """One thread runs them, the oldest first."""

    def __init__(
        self,
        folder: Path,
        database: Database,
        runs: Runs,
        keys: KeyStore,
        collections: Collections,
        limits: Limits,
    ) -> None:
        self._folder = folder
        self._database = database
        self._runs = runs
        self._keys = keys
        self._collections = collections
        self._limits = limits
        # The database's lock guards these too, so that they never disagree with a job's row.
        self._changed = threading.Condition(database.lock)
        self._call, self._release_call = runs.call(), runs.call()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="jobs")
        folder.mkdir(exist_ok=True)
        unfinished = database.rows("SELECT id FROM jobs WHERE state IN ('queued', 'running')")
        for path in set(folder.glob("*.checkpoint")) - {self._checkpoint(row) for row in unfinished}:
            path.unlink()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """The job that is running saves its checkpoint, and goes on at the next start."""
        with self._changed:
            self._is_closed = True
            self._interrupt()
            self._changed.notify()
        self._thread.join()

    def earlier(self, order: Order, idempotency_key: str | None) -> str | None:
        """The job that this is a retry of."""
        rows = self._database.rows(
            "SELECT id, fingerprint FROM jobs WHERE owner = ? AND idempotency_key = ?",
            order.owner,
            idempotency_key,
        )
        if rows and rows[0]["fingerprint"] != order.fingerprint():
            raise Refusal(
                409, f"this idempotency key belongs to job {rows[0]['id']}, which is another request"
            )
        return rows[0]["id"] if rows else None

    def add(self, asked: Order, run: Run, idempotency_key: str | None) -> str:
        """`asked` is the order as it came, and as a retry would come."""
        order, identifier = run.order, secrets.token_hex(16)
        with self._database.transaction():
            if earlier := self.earlier(asked, idempotency_key):
                return earlier
            unfinished = "SELECT count(*) FROM jobs WHERE state IN ('queued', 'running') AND owner = ?"
            if self._database.rows(unfinished, order.owner)[0][0] >= self._limits.max_queue:
                raise Refusal(
                    429, f"the queue is full: the limit is {self._limits.max_queue} unfinished jobs"
                )
            self._keys.require(order.owner, order.key)
            self._database.require_room(order.owner, len(order.body) + ROW_BYTES)
            if order.collection is not None:
                self._collections.close(order.owner, order.collection)
            self._database.insert(
                "jobs",
                id=identifier,
                owner=order.owner,
                idempotency_key=idempotency_key,
                fingerprint=asked.fingerprint(),
                program=order.program,
                key=order.key,
                collection=order.collection,
                fold=order.fold,
                release=json.dumps(list(order.release)),
                seconds=run.seconds,
                release_seconds=run.release_seconds,
            )
            self._database.add_file(order.owner, identifier, "body", order.body)
            self._changed.notify()
        return identifier

    def status(self, owner: str, identifier: str) -> dict[str, Any]:
        with self._changed:
            return self._describe(self._find(owner, identifier))

    def statuses(self, owner: str) -> list[dict[str, Any]]:
        with self._changed:
            rows = self._database.rows("SELECT * FROM jobs WHERE owner = ? ORDER BY rowid", owner)
            return [self._describe(row) for row in rows]

    def outcome(self, owner: str, identifier: str) -> Outcome:
        with self._changed:
            row = self._find(owner, identifier)
            file = self._database.file(identifier, "result")
        if row["state"] == "failed":
            raise Refusal(422, row["error"])
        if file is None:
            raise Refusal(409, f"job {identifier} has no result: it is {row['state']}")
        return Outcome(file, row["report"])

    def cancel(self, owner: str, identifier: str) -> None:
        with self._database.transaction():
            row = self._find(owner, identifier)
            if row["state"] not in ("queued", "running"):
                return
            self._database.rows("UPDATE jobs SET state = 'cancelled' WHERE id = ?", identifier)
            self._database.remove_files(identifier)
            self._checkpoint(row).unlink(missing_ok=True)
            if not self._database.rows("SELECT 1 FROM jobs WHERE state = 'running'"):
                self._interrupt()

    def delete(self, owner: str, identifier: str) -> None:
        self.cancel(owner, identifier)
        with self._database.transaction():
            self._database.remove_files(identifier)
            self._database.rows("DELETE FROM jobs WHERE id = ?", identifier)

    def _find(self, owner: str, identifier: str) -> sqlite3.Row:
        rows = self._database.rows("SELECT * FROM jobs WHERE owner = ? AND id = ?", owner, identifier)
        if not rows:
            raise Refusal(404, f"this token has no job {identifier!r}")
        return rows[0]

    def _interrupt(self) -> None:
        self._call.stop()
        self._release_call.stop()

    def _progress(self, row: sqlite3.Row) -> float:
        if row["state"] != "running":
            return float(row["state"] == "done")
        share = row["release_seconds"] and row["release_seconds"] / row["seconds"]
        return (1 - share) * (1 if row["report"] else self._call.done()) + share * self._release_call.done()

    def _describe(self, row: sqlite3.Row) -> dict[str, Any]:
        return {
            **{name: row[name] for name in ("id", "program", "key", "state", "error")},
            "progress": self._progress(row),
            "predicted_seconds": row["seconds"],
            "resumed": bool(row["resumed"]),
        }

    def _checkpoint(self, row: sqlite3.Row) -> Path:
        return self._folder / f"{row['id']}.checkpoint"

    def _goes_alone(self, row: sqlite3.Row) -> bool:
        """A batch has no checkpoint, so it is only for what is quick to do again."""
        is_long = row["seconds"] > self._limits.max_wait_seconds
        return (
            is_long
            or row["fold"]
            or row["collection"]
            or row["release"] != "[]"
            or self._checkpoint(row).exists()
        )

    def _take(self) -> list[sqlite3.Row]:
        with self._changed:
            # Only this thread runs jobs, so any that is marked as running was cut short.
            self._database.rows("UPDATE jobs SET state = 'queued' WHERE state = 'running'")
            queued = "SELECT * FROM jobs WHERE state = 'queued' ORDER BY rowid"
            while not self._is_closed and not (rows := self._database.rows(queued)):
                self._changed.wait()
            if self._is_closed:
                return []
            first, taken, seconds = rows[0], rows[:1], rows[0]["seconds"]
            for row in [] if self._goes_alone(first) else rows[1:]:
                is_alike = all(row[name] == first[name] for name in ("owner", "program", "key"))
                if (
                    is_alike
                    and seconds + row["seconds"] <= self._limits.max_wait_seconds
                    and not self._goes_alone(row)
                ):
                    taken.append(row)
                    seconds += row["seconds"]
            with self._database.transaction():
                for row in taken:
                    resumed = self._checkpoint(row).exists() or row["report"] is not None
                    self._database.rows(
                        "UPDATE jobs SET state = 'running', resumed = ? WHERE id = ?", resumed, row["id"]
                    )
            self._call, self._release_call = self._runs.call(), self._runs.call()
            return taken

    def _read(self, row: sqlite3.Row) -> Run:
        body = self._database.file(row["id"], "body") or b""
        options = row["collection"], bool(row["fold"]), json.loads(row["release"])
        return self._runs.read(Order(row["owner"], row["program"], row["key"], *options, body))

    def _is_running(self, row: sqlite3.Row) -> bool:
        return bool(self._database.rows("SELECT 1 FROM jobs WHERE id = ? AND state = 'running'", row["id"]))

    def _run_and_release(self, row: sqlite3.Row, run: Run, key: ServerKey) -> Outcome:
        """The result is stored between the two, since the checkpoint goes when the run ends."""
        file, report = self._database.file(row["id"], "unreleased"), row["report"]
        if file is None:
            file, report = self._runs.alone(self._call, run, key, self._checkpoint(row))
            with self._database.transaction():
                if self._is_running(row):
                    self._database.rows("UPDATE jobs SET report = ? WHERE id = ?", report, row["id"])
                    self._database.add_file(row["owner"], row["id"], "unreleased", file)
        result = _core.Ciphertext.from_bytes(file, "the result")
        return Outcome(self._release_call.release(key._core, result, run.released).to_bytes(), report)

    def _run(self, rows: Sequence[sqlite3.Row]) -> Sequence[Outcome | Refusal]:
        try:
            runs = [self._read(row) for row in rows]
            with self._keys.use(rows[0]["owner"], rows[0]["key"], is_job=True) as key:
                if len(rows) > 1:
                    return self._runs.together(self._call, runs, key)
                if runs[0].order.release:
                    return [self._run_and_release(rows[0], runs[0], key)]
                return [self._runs.alone(self._call, runs[0], key, self._checkpoint(rows[0]))]
        except _core.Stopped:
            raise
        except (Refusal, _core.Error) as error:
            if len(rows) > 1:
                return [self._run([row])[0] for row in rows]
            return [error if isinstance(error, Refusal) else Refusal(422, public_message(error))]
        except Exception:
            logging.exception("job %s failed", rows[0]["id"])
            return [Refusal(500, "the job failed inside the server; its log says why")] * len(rows)

    def _finish(self, row: sqlite3.Row, outcome: Outcome | Refusal) -> None:
        """The result is kept even past its owner's room, since the job was accepted."""
        identifier = row["id"]
        if not self._is_running(row):
            return
        self._database.remove_files(identifier)
        if isinstance(outcome, Refusal):
            self._database.rows(
                "UPDATE jobs SET state = 'failed', error = ? WHERE id = ?", str(outcome), identifier
            )
        else:
            self._database.rows(
                "UPDATE jobs SET state = 'done', report = ? WHERE id = ?", outcome.report, identifier
            )
            self._database.add_file(row["owner"], identifier, "result", outcome.file)

    def _perform(self, rows: Sequence[sqlite3.Row]) -> None:
        try:
            outcomes = self._run(rows)
            with self._database.transaction():
                for row, outcome in zip(rows, outcomes, strict=True):
                    self._finish(row, outcome)
        except _core.Stopped:
            if self._is_closed:
                return
        self._checkpoint(rows[0]).unlink(missing_ok=True)

    def _work(self) -> None:
        while not self._is_closed:
            try:
                if rows := self._take():
                    self._perform(rows)
            except (sqlite3.Error, OSError):
                logging.exception("the jobs wait until their state can be stored")
                with self._changed:
                    self._changed.wait(_RETRY_SECONDS)
