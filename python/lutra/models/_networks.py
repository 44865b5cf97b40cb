"""Linear models and networks on whole numbers.

An encrypted sum costs a CMux for each bit that it adds, whatever the weight, so each bit of a value has a
weight of its own. Rounding then errs by half a unit for a bit, and is not doubled for each higher one, and
sums can be short. No sum wraps, whatever the inputs.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from . import _pairs, _work
from ._features import MOST_BITS, Cells
from ._model import Array, Model, Network, product
from ._source import Scores, Source, width_for
from ._weights import bits_at


@dataclass
class WholeLayer:
    """Each sum is its start plus the weights of the bits that are set, and then loses its `shift` lowest
    bits."""

    weights: sparse.csr_matrix
    """By sum and bit. Each value has `MOST_BITS` places, highest bit first."""
    starts: Array
    group: int
    sum_bits: int
    shift: int
    step: Array
    """Of each unit's shifted sum, which stands for offset + step × itself."""
    offset: Array
    gives_signs: bool
    """Its sums are the leads in each pair of classes, and the program takes only their top bits."""
    passes: Array | None = None
    """By unit, over each sum's terms, if its table takes that sum with no refresh. The largest of a group is
    then found afterwards."""
    table: Array | None = None
    """By unit and shifted sum: the unit's value, in the top bits of `MOST_BITS`."""
    value_bits: int = 0
    """Of all its units."""

    @property
    def work(self) -> float:
        count, terms = len(self.starts), self.weights.nnz / len(self.starts)
        if self.passes is not None:
            turns = float(np.repeat(self.passes, self.group) @ self.weights.getnnz(axis=1))
            return turns + _work.of_digits(self.value_bits, 0) * (self.group + (self.group > 1))
        if self.gives_signs:
            return (
                count * _work.of_sign(self.sum_bits, terms) + (_pairs.classes_of(count) - 2) * _work.REFRESH
            )
        carried = 2 * max(self.sum_bits - _work.RING_BITS, 0)
        sums = count * _work.of_digits(self.sum_bits - self.shift + carried, terms)
        return sums + _work.of_digits(self.value_bits, 0)

    def indexes(self, values: Array) -> Array:
        used = np.flatnonzero(self.weights.getnnz(axis=0))
        bits = bits_at(values, used)
        # Floats hold these sums exactly, and their products are far quicker than those of integers.
        kind = np.float32 if self.sum_bits <= np.finfo(np.float32).nmant else np.float64
        sums = product(bits.astype(kind), self.weights[:, used].astype(kind)).astype(np.int64)
        sums = (sums + self.starts) >> self.shift
        return np.reshape(sums, (len(values), -1, self.group)).max(axis=2)

    def outputs(self, values: Array) -> Array:
        assert self.table is not None
        return self.table[np.arange(len(self.table)), self.indexes(values)]


@dataclass
class _Values:
    """An array of the program, and which of the network's values it holds."""

    name: str
    width: int
    first: int
    count: int


def top_aligned(numbers: Array, bits: Array) -> Array:
    return (numbers.astype(np.int64) << (MOST_BITS - bits)).astype(np.uint16)


@dataclass
class WholeNetwork:
    model: Model
    cells: Cells
    hidden: list[WholeLayer]
    output: WholeLayer
    trial_values: Array
    """The features and units of the samples and their neighbours."""

    @property
    def trial_scores(self) -> Array:
        return self._scores_of(self.trial_values)

    @functools.cached_property
    def work(self) -> float:
        layers = [*self.hidden, self.output]
        places = np.unique(np.concatenate([layer.weights.indices for layer in layers]))
        inputs = np.count_nonzero(places < MOST_BITS * len(self.cells.bits))
        return float(_work.INPUT_BIT * inputs + sum(layer.work for layer in layers))

    def scores(self, features: Array) -> Array:
        values = top_aligned(self.cells.of(features), self.cells.bits)
        for layer in self.hidden:
            values = np.hstack([values, layer.outputs(values)])
        return self._scores_of(values)

    def _scores_of(self, values: Array) -> Array:
        sums = self.output.offset + self.output.step * self.output.indexes(values)
        assert isinstance(self.model.body, Network)
        return (
            _pairs.scores_of(sums) if self.output.gives_signs and self.model.body.output.units > 1 else sums
        )

    def write(self, source: Source, shows_scores: bool) -> None:
        layers = [*self.hidden, self.output]
        width = max(16, width_for(0, 2 ** max(layer.sum_bits for layer in layers) - 1))
        features = _Values("x", source.input(self.model, self.cells), 0, len(self.cells.bits))
        is_narrow = all(layer.table is not None and not np.any(layer.table & 0xFF) for layer in self.hidden)
        units = _Values(
            "units", 8 if is_narrow else 16, features.count, sum(len(it.step) for it in self.hidden)
        )
        source.declare(".reg u32 unit, row, end, at, next, x_term, units_term")
        source.declare(f".reg u{width} sum, largest, bit, weight")
        source.declare(f".reg u{features.width} x_value")
        if self.hidden:
            source.declare(f".var u{units.width} units[{units.count}]")
            source.declare(f".reg u{units.width} units_value, unit_result")
        for number, layer in enumerate(self.hidden):
            _write_units(source, f"layer{number}", layer, width, features, units)

        output, count = self.output, len(self.output.step)
        if output.gives_signs:
            output = replace(output, shift=output.sum_bits - 1)
        scale = Scores(count, output.step[0], output.offset[0], 2 ** (output.sum_bits - output.shift) - 1)
        source.declare(f".reg u{scale.width} total")
        source.declare(f".var u{scale.width} totals[{count}]")
        source.add(*_open_loop(source, "output", output, width, [features, units]))
        source.convert("total", scale.width, "sum", width)
        source.add("st totals[unit], total", "add unit, unit, 1", f"blt unit, {count}, output")
        if output.gives_signs:
            _pairs.write_label(source, self.model.classes or (), "totals")
            return
        source.declare_scores(scale)
        source.add(*(f"ld score{at}, totals[{at}]" for at in range(count)))
        source.outputs(self.model, scale, shows_scores)


def _write_terms(source: Source, name: str, layer: WholeLayer, width: int, values: _Values) -> list[str]:
    """Declares the weights on the bits of `values`, and returns a loop that adds those of one sum."""
    weights = layer.weights[:, values.first * MOST_BITS : (values.first + values.count) * MOST_BITS]
    if weights.nnz == 0:
        return []
    name, term, value = f"{name}_{values.name}", f"{values.name}_term", f"{values.name}_value"
    source.constants(f"{name}_places", weights.indices // MOST_BITS, 32)
    source.constants(f"{name}_shifts", values.width - 1 - weights.indices % MOST_BITS, 8)
    source.constants(f"{name}_weights", weights.data.astype(f"int{width}"), width)
    source.constants(f"{name}_ends", weights.indptr[1:], 32)
    source.add(f"mov {term}, 0")
    return [
        f"ld end, {name}_ends[row]",
        f"beq {term}, end, 2f",
        "1:",
        f"ld at, {name}_places[{term}]",
        f"ld {value}, {values.name}[at]",
        f"ld r0, {name}_shifts[{term}]",
        f"shr {value}, {value}, r0",
        f"and {value}, {value}, 1",
        *([f"zext bit, {value}"] if width > values.width else []),
        f"ld weight, {name}_weights[{term}]",
        f"mul bit, {'bit' if width > values.width else value}, weight",
        "add sum, sum, bit",
        f"add {term}, {term}, 1",
        f"blt {term}, end, 1b",
        "2:",
    ]


def _open_loop(source: Source, name: str, layer: WholeLayer, width: int, arrays: list[_Values]) -> list[str]:
    """Opens a loop over the units, and returns the code that leaves the next shifted sum in `sum`."""
    source.constants(f"{name}_starts", layer.starts, width)
    source.add(f"; {len(layer.starts)} sums of {layer.weights.nnz} bits in all.", "mov unit, 0", "mov row, 0")
    loops = [line for values in arrays for line in _write_terms(source, name, layer, width, values)]
    source.add(f"{name}:")
    return [f"ld sum, {name}_starts[row]", *loops, f"shr sum, sum, {layer.shift}", "add row, row, 1"]


def _write_units(
    source: Source, name: str, layer: WholeLayer, width: int, features: _Values, units: _Values
) -> None:
    assert layer.table is not None
    count, entries = layer.table.shape
    next_sum = _open_loop(source, name, layer, width, [features, units])
    source.constants(f"{name}_table", layer.table >> (MOST_BITS - units.width), units.width)

    def look_up(index: str, result: str) -> None:
        source.convert("at", 32, index, width)
        source.add(f"mul end, unit, {entries}", "add at, at, end", f"ld {result}, {name}_table[at]")

    for member in range(layer.group):
        source.add(*next_sum)
        if layer.passes is None:
            source.add("max largest, largest, sum" if member else "mov largest, sum")
        else:
            look_up("sum", "units_value")
            source.add(
                "max unit_result, unit_result, units_value" if member else "mov unit_result, units_value"
            )
    if layer.passes is None:
        look_up("largest", "unit_result")
    source.add(
        "st units[next], unit_result", "add next, next, 1", "add unit, unit, 1", f"blt unit, {count}, {name}"
    )
