"""Linear models and networks on whole numbers.

An encrypted sum costs a CMux for each bit that it adds, whatever the weight, so each bit of a value has a
weight of its own. Rounding then errs by half a unit for a bit, and is not doubled for each higher one, and
sums can be short. No sum wraps, whatever the inputs.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from . import _work
from ._features import MOST_BITS, Cells, Samples
from ._model import Array, Layer, Model, Network, product, winners
from ._source import Scores, Source, width_for

_MOST_SUM_BITS = 40
_MOST_INDEX_BITS = 12
_MOST_TABLE_BITS = 20
"""Of all the tables of a layer together."""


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
    table: Array | None = None
    """By unit and shifted sum: the unit's value, in the top bits of `MOST_BITS`."""
    value_bits: int = 0
    """Of all its units."""

    @property
    def work(self) -> float:
        terms = self.weights.nnz / len(self.starts)
        if self.table is not None and self.group == 1 and self.sum_bits <= _work.RING_BITS:
            return _work.of_digits(self.value_bits, terms)
        carried = 2 * max(self.sum_bits - _work.RING_BITS, 0)
        sums = len(self.starts) * _work.of_digits(self.sum_bits - self.shift + carried, terms)
        return sums + _work.of_digits(self.value_bits, 0)

    def indexes(self, values: Array) -> Array:
        used = np.flatnonzero(self.weights.getnnz(axis=0))
        bits = (values[:, used // MOST_BITS] >> (MOST_BITS - 1 - used % MOST_BITS).astype(np.uint16)) & 1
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


def _top_aligned(numbers: Array, bits: Array) -> Array:
    return (numbers.astype(np.int64) << (MOST_BITS - bits)).astype(np.uint16)


@dataclass
class WholeNetwork:
    model: Model
    cells: Cells
    hidden: list[WholeLayer]
    output: WholeLayer
    trial_scores: Array
    """On the samples and their neighbours."""

    @property
    def work(self) -> float:
        return _work.INPUT_BIT * self.cells.bits.sum() + sum(
            layer.work for layer in [*self.hidden, self.output]
        )

    def scores(self, features: Array) -> Array:
        values = _top_aligned(self.cells.of(features), self.cells.bits)
        for layer in self.hidden:
            values = np.hstack([values, layer.outputs(values)])
        return self.output.offset + self.output.step * self.output.indexes(values)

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
            source.declare(f".reg u{units.width} units_value")
        for number, layer in enumerate(self.hidden):
            assert layer.table is not None
            name = f"layer{number}"
            _write_sums(source, name, layer, width, [features, units])
            source.constants(f"{name}_table", layer.table >> (MOST_BITS - units.width), units.width)
            source.convert("at", 32, "largest", width)
            source.add(
                f"mul end, unit, {layer.table.shape[1]}",
                "add at, at, end",
                f"ld units_value, {name}_table[at]",
                "st units[next], units_value",
                "add next, next, 1",
                "add unit, unit, 1",
                f"blt unit, {len(layer.table)}, {name}",
            )

        output, count = self.output, len(self.output.step)
        scale = Scores(count, output.step[0], output.offset[0], 2 ** (output.sum_bits - output.shift) - 1)
        source.declare_scores(scale)
        source.declare(f".var u{scale.width} totals[{count}]")
        _write_sums(source, "output", output, width, [features, units])
        source.convert("score0", scale.width, "largest", width)
        source.add("st totals[unit], score0", "add unit, unit, 1", f"blt unit, {count}, output")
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


def _write_sums(source: Source, name: str, layer: WholeLayer, width: int, arrays: list[_Values]) -> None:
    """Opens a loop over the units, and leaves each one's shifted sum in `largest`."""
    source.constants(f"{name}_starts", layer.starts, width)
    source.add(f"; {len(layer.starts)} sums of {layer.weights.nnz} bits in all.", "mov unit, 0", "mov row, 0")
    loops = [line for values in arrays for line in _write_terms(source, name, layer, width, values)]
    source.add(f"{name}:")
    for member in range(layer.group):
        source.add(f"ld sum, {name}_starts[row]", *loops, f"shr sum, sum, {layer.shift}")
        source.add("max largest, largest, sum" if member else "mov largest, sum", "add row, row, 1")


def _bits_for(span: Array, step: Array, multiple: int = 1) -> Array:
    return np.clip(multiple * np.round(np.log2(span / step + 1) / multiple), 0, MOST_BITS).astype(int)


def _whole_digits(bits: float, most: int) -> int:
    return int(np.clip(_work.DIGIT_BITS * round(bits / _work.DIGIT_BITS), _work.DIGIT_BITS, most))


def _levels(values: Array, bits: Array) -> tuple[Array, Array]:
    """The lowest level and the step with the least error. Few levels do better to leave out the rarest
    values."""
    least, most, last = values.min(axis=0), values.max(axis=0), np.maximum(2**bits - 1, 1)
    values = np.vstack([values[:: len(values) // 1000 + 1], least, most])
    middle = np.median(values, axis=0)
    best = np.full((3, len(bits)), np.inf)
    for low, high in itertools.product((1, 0.8), (1, 0.85, 0.7)):
        start = middle + low * (least - middle)
        step = np.maximum(middle + high * (most - middle) - start, 1e-30) / last
        error = np.mean(
            (start + step * np.clip(np.round((values - start) / step), 0, last) - values) ** 2, axis=0
        )
        best = np.where(error < best[0], [error, start, step], best)
    return best[1], best[2]


def _root_mean_square(values: Array) -> Array:
    return np.sqrt(np.mean(values**2, axis=0)) + 1e-30


class NetworkRounder:
    """Gives each value a step in inverse proportion to its pull on the result, which makes the least error
    for a given number of bits. The knobs scale the steps of the features, and then of each layer's weights,
    sums and units."""

    def __init__(self, model: Model, network: Network, samples: Samples, shows_scores: bool) -> None:
        self._model, self._network, self._samples = model, network, samples
        self.knobs = 3 + 3 * len(network.hidden)
        self._values = network.values(samples.features)
        scores = network.scores(samples.features)
        self._output = network.output
        self._only_sign = model.classes is not None and not shows_scores and scores.shape[1] == 1
        if model.classes is not None and not shows_scores and scores.shape[1] > 1:
            # What is added to all scores changes no label.
            weights = network.output.weights.toarray()
            self._output = Layer(sparse.csr_matrix(weights - np.median(weights, axis=0)), network.output.bias)

        # The result is the lead of the best class over the next, or else all the scores.
        pulls = np.random.default_rng(0).choice([-1.0, 1.0], scores.shape)
        if model.classes is not None and scores.shape[1] > 1:
            ranked = np.argsort(scores, axis=1)
            pulls = np.eye(scores.shape[1])[winners(scores)] - np.eye(scores.shape[1])[ranked[:, -2]]
        self._spread = scores.std(axis=0).mean() or 1.0
        self._output_pull = _root_mean_square(pulls).mean()
        self._sum_pulls: list[Array] = []
        self._unit_pulls: list[Array] = []
        self._feature_pulls = self._pull_back(pulls @ self._output.weights)

    def _pull_back(self, pulls: Array) -> Array:
        """From the result's derivatives by each value, in each sample, to those by the features."""
        for layer in reversed(self._network.hidden):
            sums = layer.sums(self._values)
            largest = sums.max(axis=2)
            reach = 0.05 * largest.std(axis=0) + 1e-9
            slopes = (layer.function(largest + reach) - layer.function(largest - reach)) / (2 * reach)
            pulls, own = np.hsplit(pulls, [layer.weights.shape[1]])
            self._unit_pulls.insert(0, _root_mean_square(own * (slopes != 0)))
            self._sum_pulls.insert(0, _root_mean_square(own * slopes))
            by_sum = (own * slopes)[:, :, None] * (np.arange(layer.group) == sums.argmax(axis=2)[:, :, None])
            pulls = pulls + by_sum.reshape(len(sums), -1) @ layer.weights
        return _root_mean_square(pulls)

    def round(self, knobs: Array) -> WholeNetwork:
        errors = knobs * self._spread
        cells = self._samples.cells(_bits_for(self._samples.span, errors[0] / self._feature_pulls))
        values = _top_aligned(cells.of(self._samples.features), cells.bits)
        bits, steps = cells.bits, cells.width
        hidden = []
        for number, layer in enumerate(self._network.hidden):
            weight_error, sum_error, unit_error = errors[1 + 3 * number : 4 + 3 * number]
            pull = self._sum_pulls[number]
            whole = self._round_sums(layer, values, bits, steps, weight_error / pull, sum_error / pull)
            exact = self._values[:, len(bits) : len(bits) + layer.units]
            own_bits = _bits_for(
                np.ptp(exact, axis=0), unit_error / self._unit_pulls[number], _work.DIGIT_BITS
            )
            least, own_steps = _levels(exact, own_bits)
            whole.value_bits = own_bits.sum()
            results = layer.function(
                whole.offset + whole.step * np.arange(2 ** (whole.sum_bits - whole.shift))[:, None]
            )
            whole.table = _top_aligned(
                np.clip(np.round((results - least) / own_steps), 0, 2**own_bits - 1), own_bits
            ).T
            values = np.hstack([values, whole.outputs(values)])
            bits, steps = np.append(bits, own_bits), np.append(steps, own_steps)
            hidden.append(whole)
        weight_error, sum_error = errors[-2:, None] / self._output_pull
        output = self._round_sums(self._output, values, bits, steps, weight_error, sum_error)
        return WholeNetwork(
            self._model, cells, hidden, output, output.offset + output.step * output.indexes(values)
        )

    def _round_sums(
        self, layer: Layer, values: Array, bits: Array, steps: Array, weight_error: Array, sum_error: Array
    ) -> WholeLayer:
        """The errors are by unit, as the step of a rounding that would make as much."""
        value, place = np.nonzero(np.arange(MOST_BITS) < bits[:, None])
        worth = steps[value] * 2.0 ** (bits[value] - 1 - place)
        to_bits = sparse.csr_matrix(
            (worth, (value, value * MOST_BITS + place)), (len(bits), len(bits) * MOST_BITS)
        )
        weights = sparse.csr_matrix(layer.weights @ to_bits)
        set_share = np.zeros(weights.shape[1])
        given = values[: self._samples.given]
        set_share[value * MOST_BITS + place] = (
            (given[:, value] >> (MOST_BITS - 1 - place).astype(np.uint16)) & 1
        ).mean(0)
        means = layer.sums(self._values[: self._samples.given]).mean(axis=0).ravel()

        # Sums that are compared have one scale.
        is_output = layer is self._output
        alike = len(means) if is_output else layer.group

        def ends(matrix: sparse.csr_matrix, starts: Array) -> tuple[Array, Array]:
            low, high = (
                starts + np.ravel(side.sum(axis=1)) for side in (matrix.minimum(0), matrix.maximum(0))
            )
            low, high = low.reshape(-1, alike).min(axis=1), high.reshape(-1, alike).max(axis=1)
            # With zero in the middle, the sign is the top bit.
            return (
                (np.minimum(low, -high), np.maximum(high, -low))
                if is_output and self._only_sign
                else (low, high)
            )

        low, high = ends(weights, means - weights @ set_share)
        span = np.maximum(high - low, 1e-30)
        # Each of n bits is set half the time, and adds an error of its own when it is.
        terms = max(weights.nnz / len(means), 1)
        sum_bits = _whole_digits(
            np.log2(_root_mean_square(span * np.sqrt(terms) / 2 / weight_error) + 1), _MOST_SUM_BITS
        )
        most_index_bits = sum_bits
        if not is_output:
            most_index_bits = min(
                sum_bits, _MOST_INDEX_BITS, max(_MOST_TABLE_BITS - layer.units.bit_length(), 6)
            )
        index_bits = _whole_digits(np.log2(_root_mean_square(span / sum_error) + 1), most_index_bits)
        shift = sum_bits - (1 if is_output and self._only_sign else index_bits)

        step = span / (2**sum_bits - 1)
        while True:
            whole = (
                sparse.csr_matrix(sparse.diags(1 / np.repeat(step, alike)) @ weights).rint().astype(np.int64)
            )
            # The starts take out the mean of all errors so far.
            starts = np.round(means / np.repeat(step, alike) - whole @ set_share).astype(np.int64)
            low, high = ends(whole, starts)
            if not (overflows := high - low > 2**sum_bits - 1).any():
                break
            step[overflows] *= 1.02
        if is_output and self._only_sign:
            low = np.array([-(2 ** (sum_bits - 1))])
        whole.eliminate_zeros()
        whole.sort_indices()
        offset, units = step * (low + (2**shift - 1) / 2), layer.units // len(step)
        starts -= np.repeat(low, alike)
        return WholeLayer(
            whole,
            starts,
            layer.group,
            sum_bits,
            shift,
            np.repeat(step * 2**shift, units),
            np.repeat(offset, units),
        )
