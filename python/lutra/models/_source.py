"""The parts of the assembly that every kind of model has: the input, the label and the scores."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._features import Cells
from ._model import Array, Model, ModelError


def width_for(least: int, most: int) -> int:
    """Of the narrowest type that holds both; it is signed if `least` is negative."""
    bits = (
        max(int(most).bit_length(), (~int(least)).bit_length()) + 1 if least < 0 else int(most).bit_length()
    )
    if bits > 64:
        raise ModelError("the model needs numbers of more than 64 bits")
    return next(width for width in (8, 16, 32, 64) if bits <= width)


def _quoted(text: str) -> str:
    return '"' + "".join(f"\\{ord(c):03o}" if c in '"\\' or c < " " else c for c in text) + '"'


@dataclass
class Scores:
    """Score i stands for offset + step × n, where n is a whole number from 0 to `most`."""

    count: int
    step: float
    offset: float
    most: int

    @property
    def width(self) -> int:
        return width_for(0, self.most)


class Source:
    """Assembly, with its declarations ahead of its code."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.code: list[str] = []

    def text(self) -> str:
        return "\n".join([*self.declarations, "", *self.code, ""])

    def declare(self, directive: str, items: Sequence[str] = ()) -> None:
        rows = (", ".join(items[start : start + 16]) for start in range(0, len(items), 16))
        self.declarations.append(directive + ",\n".join(rows))

    def constants(self, name: str, values: Array, width: int) -> None:
        kind = "i" if np.min(values, initial=0) < 0 else "u"
        self.declare(f".const {kind}{width} {name}[] = ", list(map(str, np.ravel(values).tolist() or [0])))

    def add(self, *lines: str) -> None:
        self.code += [
            line if line.endswith(":") or line.startswith(";") else f"        {line}" for line in lines
        ]

    def convert(self, target: str, width: int, source: str, source_width: int) -> None:
        name = "mov" if width == source_width else "zext" if width > source_width else "trunc"
        self.add(f"{name} {target}, {source}")

    def input(self, model: Model, cells: Cells) -> int:
        """Returns its width. A feature's cell is in its top bits, so that `.clamp` keeps it among the
        cells."""
        width = 8 if cells.bits.max() <= 8 else 16
        self.declare(f".input u{width} x" + "".join(f"[{size}]" for size in model.shape))
        self.declare(".clamp x")
        if model.headings:
            self.declare(".headings x, ", [_quoted(heading) for heading in model.headings])
        steps = cells.width / 2.0 ** (width - cells.bits)
        for index, (step, base) in enumerate(zip(steps.tolist(), cells.base.tolist(), strict=True)):
            place = "".join(f"[{at}]" for at in np.unravel_index(index, model.shape))
            self.declare(f".scale x{place}, {step!r}, {base + step / 2!r}")
        return width

    def label(self, classes: Sequence[Any], winner: str, width: int) -> None:
        """Stores the class whose number is in the register `winner`."""
        codes = list(range(len(classes)))
        is_truth = all(isinstance(it, bool) for it in classes)
        is_number = all(isinstance(it, numbers.Real) and float(it).is_integer() for it in classes)
        if is_number:
            codes = [int(it) for it in classes]
        size = width_for(min(codes), max(codes))
        self.declare(f".output {'bool' if is_truth else ('i' if min(codes) < 0 else 'u') + str(size)} label")
        if not is_number:
            self.declare(".labels label, ", [_quoted(str(it)) for it in classes])
        self.declare(f".reg u{size} code")
        if codes == list(range(len(classes))):
            self.convert("code", size, winner, width)
        else:
            self.constants("codes", np.array(codes), size)
            self.add(f"ld code, codes[{winner}]")
        self.add("st label, code")

    def outputs(self, model: Model, scores: Scores, shows_scores: bool) -> None:
        """Takes the scores from the registers score0, score1 and so on, which `declare_scores` has made."""
        if model.classes is not None:
            self.add("; The class with the highest score.")
            self._winner(scores)
            self.label(model.classes, "winner0", width_for(0, scores.count))
        if model.classes is not None and not shows_scores:
            return
        name = "value" if model.classes is None else "scores"
        self.declare(f".output u{scores.width} {name}" + (f"[{scores.count}]" if scores.count > 1 else ""))
        self.declare(f".scale {name}, {float(scores.step)!r}, {float(scores.offset)!r}")
        self.add(
            *(f"st {name}{f'[{at}]' if scores.count > 1 else ''}, score{at}" for at in range(scores.count))
        )

    def declare_scores(self, scores: Scores) -> None:
        self.declare(f".reg u{scores.width} ", [f"score{at}" for at in range(scores.count)])

    def _winner(self, scores: Scores) -> None:
        """By a tournament, in which the earlier class wins a tie."""
        count = scores.count
        self.declare(f".reg u{width_for(0, count)} ", [f"winner{at}" for at in range(count)])
        if count == 1:
            least = int(np.floor(-scores.offset / scores.step + 1e-9)) + 1
            is_open = 0 < least <= scores.most
            self.add(f"gte winner0, score0, {least}" if is_open else f"mov winner0, {int(least <= 0)}")
            return
        self.declare(f".reg u{scores.width} ", [f"best{at}" for at in range(count)])
        for at in range(count):
            self.add(f"mov winner{at}, {at}", f"mov best{at}, score{at}")
        for distance in (2**power for power in range((count - 1).bit_length())):
            for at in range(0, count - distance, 2 * distance):
                self.add(
                    f"gt r0, best{at + distance}, best{at}",
                    f"csel winner{at}, r0, winner{at + distance}, winner{at}",
                    f"max best{at}, best{at}, best{at + distance}",
                )
