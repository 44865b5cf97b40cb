"""A label from the sign of the lead in each pair of classes.

A sign takes one pass over a sum's terms, where a score takes a pass and a refresh for each digit. A knockout
tournament then selects the signs that it needs, and only those are refreshed.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._model import Array
from ._source import Source, width_for


def pairs_of(classes: int) -> tuple[Array, Array]:
    """The earlier and the later class of each. A pair's lead is the later one's."""
    seconds, firsts = np.tril_indices(classes, -1)
    return firsts, seconds


def classes_of(pairs: int) -> int:
    return math.isqrt(2 * pairs) + 1


def _pair(first: Any, second: Any) -> Any:
    return second * (second - 1) // 2 + first


def _halves(classes: range) -> tuple[range, range]:
    return classes[: len(classes) // 2], classes[len(classes) // 2 :]


def scores_of(leads: Array) -> Array:
    """Those that fit the leads best. Rounded leads may go in a circle, so the winner is raised to the top."""
    count, records = classes_of(leads.shape[1]), np.arange(len(leads))

    def winner(classes: range) -> Array:
        if len(classes) == 1:
            return np.full(len(leads), classes[0])
        first, second = map(winner, _halves(classes))
        return np.where(leads[records, _pair(first, second)] > 0, second, first)

    firsts, seconds = pairs_of(count)
    scores: Array = leads @ (np.eye(count)[seconds] - np.eye(count)[firsts]) / count
    scores[records, winner(range(count))] = np.nextafter(scores.max(axis=1), np.inf)
    return scores


def write_label(source: Source, labels: Sequence[Any], signs: str) -> None:
    """The array `signs` holds 1 for each pair whose later class leads."""
    registers: list[str] = []
    later_wins: dict[range, str] = {}
    width = width_for(0, len(labels))

    def made(instruction: str, operands: str) -> str:
        registers.append(f"match{len(registers)}")
        source.add(f"{instruction} {registers[-1]}, {operands}")
        return registers[-1]

    def of_winner(classes: range, values: Sequence[str]) -> str:
        if len(classes) == 1:
            return values[0]
        first, second = _halves(classes)
        earlier, later = of_winner(first, values[: len(first)]), of_winner(second, values[len(first) :])
        return made("csel", f"{later_wins[classes]}, {later}, {earlier}")

    def play(classes: range) -> None:
        if len(classes) == 1:
            return
        firsts, seconds = _halves(classes)
        play(firsts)
        play(seconds)
        rows = [[made("ld", f"{signs}[{_pair(first, second)}]") for second in seconds] for first in firsts]
        later_wins[classes] = of_winner(firsts, [of_winner(seconds, row) for row in rows])

    source.add("; The class that wins a knockout.")
    everyone = range(len(labels))
    play(everyone)
    winner = later_wins[everyone] if len(labels) == 2 else of_winner(everyone, list(map(str, everyone)))
    source.declare(f".reg u{width} ", registers)
    source.label(labels, winner, width)
