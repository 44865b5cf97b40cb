"""Checking, pricing and running orders, with the module's own calls."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from .. import _core
from .._call import MAX_STEPS
from .._keys import ServerKey
from .._program import Program
from ._catalogue import Catalogue
from ._collections import Collections
from ._keys import KeyStore
from ._limits import Limits, Refusal
from ._orders import Order, public_message, read_files, read_publics

# Of one thread, for the four wide bootstraps of a byte.
_RELEASE_SECONDS_PER_BYTE = 1.0
_FAULT_BYTES = 6
# The report travels in a header.
_MOST_WARNINGS, _WARNING_LENGTH = 8, 300


@dataclass
class Run:
    """An order whose inputs fit its program."""

    order: Order
    program: Program
    inputs: list[_core.Ciphertext]
    publics: _core.Values
    warnings: list[str]
    seconds: float = 0
    release_seconds: float = 0
    """The part of `seconds` that comes after the run itself."""

    @property
    def released(self) -> list[str]:
        """As the library takes them: none stands for all."""
        return [] if "*" in self.order.release else list(dict.fromkeys(self.order.release))

    @property
    def batch(self) -> tuple[str, str, str] | None:
        """Alike for runs that can go together."""
        order = self.order
        return None if order.fold or order.release else (order.owner, order.program, order.key)


class Outcome(NamedTuple):
    file: bytes
    report: str


def _outcome(run: Run, file: bytes, statistics: str, requests: int) -> Outcome:
    totals: dict[str, Any] = {**json.loads(statistics), "requests": requests}
    del totals["lines"]  # They quote the source.
    return Outcome(file, json.dumps({"statistics": totals, "warnings": run.warnings}))


def _released_bytes(run: Run) -> int:
    """Of each record."""
    outputs = {field.name: field for field in run.program.outputs}
    size = _FAULT_BYTES
    for name in run.released or outputs:
        members = [field for field in outputs.values() if f"{field.name}.".startswith(f"{name}.")]
        if not members:
            raise Refusal(422, f"there is no output {name!r} to release; there are {', '.join(outputs)}")
        for field in members:
            bits = (
                sum(map(int, re.findall(r"\d+", field.type))) or 8
            )  # As in u16 and q8.8; bool and char have 8.
            size += field.length * bits // 8
    return size


class Runs:
    def __init__(
        self,
        catalogue: Catalogue,
        keys: KeyStore,
        collections: Collections,
        limits: Limits,
        threads: int,
        checkpoint_seconds: float,
    ) -> None:
        self._catalogue = catalogue
        self._keys = keys
        self._collections = collections
        self._limits = limits
        self._threads = threads
        self._checkpoint_seconds = checkpoint_seconds

    def call(self) -> _core.Call:
        call = _core.Call(self._threads, "auto", True, MAX_STEPS)
        call.set_checkpoint_seconds(self._checkpoint_seconds)
        return call

    def read(self, order: Order) -> Run:
        """Fills in the program's whole name, and the key if the inputs tell it."""
        name, program = self._catalogue.find(order.program)
        files, text = read_files(order.body)
        publics = read_publics(program, text)
        keys = {key for key, _ in files} | ({order.key} if order.key else set())
        inputs = [file for _, file in files]
        if order.collection is not None:
            keys.add(self._collections.find(order.owner, order.collection)["key"])
            inputs += self._collections.inputs(order.owner, order.collection)
        if not keys:
            raise Refusal(422, "the body has no encrypted input, so the run must name its key")
        if len(keys) > 1:
            raise Refusal(422, f"a run has one key, but this has {' and '.join(sorted(keys)[:2])}")
        order = replace(order, program=name, key=keys.pop())
        self._keys.require(order.owner, order.key)
        warnings = _core.check_inputs(program._core, inputs, publics, order.fold)
        return Run(
            order, program, inputs, publics, [text[:_WARNING_LENGTH] for text in warnings[:_MOST_WARNINGS]]
        )

    def price(self, run: Run) -> None:
        """The plans that this makes are the ones that the run uses."""
        most, call = self._limits.max_seconds, self.call()
        released_bytes = _released_bytes(run) if run.order.release else 0
        # Planning is part of the work, so it too ends at the limit, though never before a second.
        deadline = threading.Timer(max(most, 1), call.stop)
        deadline.daemon = True
        deadline.start()
        try:
            cost = json.loads(call.cost(run.program._core, run.publics, run.inputs, run.order.fold))
        except _core.Stopped:
            raise Refusal(422, f"planning alone takes more than the limit of {most:g} s of work") from None
        finally:
            deadline.cancel()
        results = 1 if run.order.fold else cost["records"]
        run.release_seconds = results * released_bytes * _RELEASE_SECONDS_PER_BYTE / cost["threads"]
        run.seconds = cost["seconds"] + run.release_seconds
        if run.seconds > most:
            raise Refusal(
                422, f"the run is predicted to take {run.seconds:.3g} s, and the limit is {most:g} s"
            )

    def require_trustees(self, order: Order) -> None:
        with self._keys.use(order.owner, order.key) as key:
            if key.quorum is None:
                raise Refusal(422, "release needs a key with trustees, and this one was made without them")

    def alone(self, call: _core.Call, run: Run, key: ServerKey, checkpoint: Path | str = "") -> Outcome:
        result, statistics = call.run(
            run.program._core, None, 0, key._core, run.inputs, run.publics, run.order.fold, str(checkpoint)
        )
        return _outcome(run, result.to_bytes(), statistics, 1)

    def together(self, call: _core.Call, runs: Sequence[Run], key: ServerKey) -> list[Outcome | Refusal]:
        """Runs of one `batch`. One that the library refuses spoils no other."""
        try:
            if len(runs) == 1:
                return [self.alone(call, runs[0], key)]
            requests = [(run.inputs, run.publics) for run in runs]
            results, statistics = call.run_together(runs[0].program._core, key._core, requests)
        except _core.Stopped:
            raise
        except _core.Error as error:
            if len(runs) == 1:
                return [Refusal(422, public_message(error))]
            return [self.together(call, [run], key)[0] for run in runs]
        return [
            _outcome(run, result.to_bytes(), statistics, len(runs))
            for run, result in zip(runs, results, strict=True)
        ]
