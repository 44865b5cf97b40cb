"""The rounding of linear models and networks."""

import functools
import itertools
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from . import _work
from ._features import MOST_BITS, Cells, Samples
from ._model import Array, Layer, Model, Network, winners
from ._networks import WholeLayer, WholeNetwork, top_aligned
from ._pairs import pairs_of
from ._weights import BitWeights, bits_at

_MOST_SUM_BITS = 40
_MOST_INDEX_BITS = 12
_MOST_TABLE_BITS = 20
"""Of all the tables of a layer together."""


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


@dataclass
class _Known:
    """The features and the units so far, in each sample, with the bits and the step of each."""

    cells: Cells
    layers: list[WholeLayer]
    values: Array
    bits: Array
    steps: Array
    sums: dict[int, "_Sums"] = field(default_factory=dict)
    """Of the layers that have been fitted to them, by identity."""


class _Sums:
    """Rounds a layer's sums. Errors are by unit, as the step of a rounding that would make as much.

    `weight_error` sets a sum's step. `sum_error` is spent on its low bits or, where to drop those would save
    nothing, on its smallest terms.
    """

    def __init__(self, layer: Layer, known: _Known, wanted: Array, given: int) -> None:
        count = len(known.bits)
        value, place = np.nonzero(np.arange(MOST_BITS) < known.bits[:, None])
        worth, places = known.steps[value] * 2.0 ** (known.bits[value] - 1 - place), value * MOST_BITS + place
        to_bits = sparse.csr_matrix((worth, (value, places)), (count, count * MOST_BITS))
        self._layer = layer
        self._weights = BitWeights(sparse.csr_matrix(layer.weights @ to_bits), known.values, wanted)
        self._set_share = np.zeros(count * MOST_BITS)
        self._set_share[places] = bits_at(known.values[:given], places).mean(axis=0)
        self._means = wanted[:given].mean(axis=0)
        # Each of n bits is set half the time, and adds an error of its own when it is.
        self._errors_a_step = np.sqrt(max(self._weights.exact.nnz / len(self._means), 1)) / 2

    def for_units(self, weight_error: Array, sum_error: Array, value_bits: Array) -> WholeLayer:
        group, span = self._layer.group, self._span(self._layer.group)
        levels = span * self._errors_a_step / weight_error
        sum_bits = _whole_digits(np.log2(_root_mean_square(levels) + 1), _MOST_SUM_BITS)
        most = min(_MOST_INDEX_BITS, max(_MOST_TABLE_BITS - self._layer.units.bit_length(), 6))
        ring = min(most, _work.RING_BITS)
        if sum_bits > ring or self._weights.exact.getnnz(axis=1).max() > _work.PASS_TERMS:
            index_bits = _whole_digits(np.log2(_root_mean_square(span / sum_error) + 1), min(most, sum_bits))
            whole = self._round(group, np.full(len(span), sum_bits), sum_bits - index_bits)
        else:
            # Each sum takes all the bits that cost no further pass.
            own = np.clip(np.round(np.log2(levels + 1)), 1, ring).astype(int)
            for _ in range(ring):
                is_free = _work.passes_for_table(own + 1, value_bits) == _work.passes_for_table(
                    own, value_bits
                )
                own += is_free & (own < ring)
            whole = self._round(group, own, 0, np.repeat(sum_error, group) / self._errors_a_step)
            whole.passes = _work.passes_for_table(own, value_bits)
        whole.value_bits = value_bits.sum()
        return whole

    def for_scores(self, weight_error: float, sum_error: float) -> WholeLayer:
        count = len(self._means)
        span = self._span(count)[0]
        sum_bits = _whole_digits(np.log2(span * self._errors_a_step / weight_error + 1), _MOST_SUM_BITS)
        shift = sum_bits - _whole_digits(np.log2(span / sum_error + 1), sum_bits)
        return self._round(count, np.array([sum_bits]), shift)

    def for_signs(self, weight_error: float, sum_error: float) -> WholeLayer:
        span = self._span(1, is_signed=True)
        needed = np.log2(_root_mean_square(span) * self._errors_a_step / weight_error + 1)
        bits = _work.SIGN_BITS if round(needed) <= _work.SIGN_BITS else _whole_digits(needed, _MOST_SUM_BITS)
        least = sum_error / self._errors_a_step
        return self._round(1, np.full(len(span), bits), 0, least, is_signed=True)

    def _ends(self, weights: sparse.csr_matrix, alike: int, starts: Array) -> tuple[Array, Array]:
        low, high = (starts + np.ravel(side.sum(axis=1)) for side in (weights.minimum(0), weights.maximum(0)))
        return low.reshape(-1, alike).min(axis=1), high.reshape(-1, alike).max(axis=1)

    def _span(self, alike: int, is_signed: bool = False) -> Array:
        exact = self._weights.exact
        low, high = self._ends(exact, alike, self._means - exact @ self._set_share)
        # A sum that hardly varies must still have a mean that a word can hold, in its own steps.
        least = np.maximum(np.maximum(high, -low) * 2.0 ** (_MOST_SUM_BITS - 62), 1e-30)
        return np.maximum(2 * np.maximum(high, -low) if is_signed else high - low, least)

    def _round(
        self, alike: int, bits: Array, shift: int, least: Array | float = 0, is_signed: bool = False
    ) -> WholeLayer:
        """Each `alike` sums are compared, and so have one scale. A signed one is positive if its top bit is
        set."""
        most = 2**bits - 1
        step = self._span(alike, is_signed) / most
        middle = 0.5 if is_signed else 0
        while True:
            steps = np.repeat(step, alike)
            whole = self._weights.rounded(steps, least + np.zeros(len(steps)))
            # The starts take out the mean of all errors so far.
            starts = np.round(self._means / steps - whole @ self._set_share - middle).astype(np.int64)
            low, high = self._ends(whole, alike, starts)
            span = 2 * np.maximum(high, ~low) + 1 if is_signed else high - low
            if (span <= most).all():
                break
            step *= np.where(span > most, 1.01 * span / most, 1)
        low = -(2 ** (bits - 1)) if is_signed else low
        offset, units = step * (low + middle + (2**shift - 1) / 2), self._layer.units // len(step)
        return WholeLayer(
            whole,
            starts - np.repeat(low, alike),
            self._layer.group,
            int(bits.max()),
            shift,
            np.repeat(step * 2**shift, units),
            np.repeat(offset, units),
            is_signed,
        )


class NetworkRounder:
    """Gives each value a step in inverse proportion to its pull on the result, which makes the least error
    for a given number of bits. The knobs scale the steps of the features, and then of each layer's weights,
    sums and units."""

    caution = 1

    def __init__(self, model: Model, network: Network, samples: Samples, shows_scores: bool) -> None:
        self._model, self._network, self._samples = model, network, samples
        self.knobs = 3 + 3 * len(network.hidden)
        self._values = network.values(samples.features)
        scores = network.scores(samples.features)
        self._output = network.output
        self._only_label = model.classes is not None and not shows_scores
        if self._only_label and scores.shape[1] > 1:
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
        # The search turns one knob at a time, which leaves all that comes before it as it was.
        self._known = functools.lru_cache(2 * len(network.hidden) + 2)(self._work_out_known)

    @functools.cached_property
    def _leads(self) -> Layer:
        firsts, seconds = pairs_of(self._output.units)
        weights, bias = self._network.output.weights, self._network.output.bias
        return Layer(sparse.csr_matrix(weights[seconds] - weights[firsts]), bias[seconds] - bias[firsts])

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
        known = self._known(tuple(errors[:-2]))
        output = self._round_output(known, *errors[-2:] / self._output_pull)
        return WholeNetwork(self._model, known.cells, known.layers, output, known.values)

    def _work_out_known(self, errors: tuple[float, ...]) -> _Known:
        """Up to the last layer that `errors` are given for."""
        if len(errors) == 1:
            cells = self._samples.cells(_bits_for(self._samples.span, errors[0] / self._feature_pulls))
            values = top_aligned(cells.of(self._samples.features), cells.bits)
            return _Known(cells, [], values, cells.bits, cells.width)
        known, (weight_error, sum_error, unit_error) = self._known(errors[:-3]), errors[-3:]
        number, first = len(known.layers), len(known.bits)
        layer, pull = self._network.hidden[number], self._sum_pulls[number]
        exact = self._values[:, first : first + layer.units]
        bits = _bits_for(np.ptp(exact, axis=0), unit_error / self._unit_pulls[number], _work.DIGIT_BITS)
        whole = self._sums(layer, known).for_units(weight_error / pull, sum_error / pull, bits)
        least, steps = _levels(exact, bits)
        results = layer.function(
            whole.offset + whole.step * np.arange(2 ** (whole.sum_bits - whole.shift))[:, None]
        )
        whole.table = top_aligned(np.clip(np.round((results - least) / steps), 0, 2**bits - 1), bits).T
        if layer.group > 1 and (whole.table[:, 1:] < whole.table[:, :-1]).any():
            whole.passes = None  # The largest result need not be that of the largest sum.
        values = np.hstack([known.values, whole.outputs(known.values)])
        return _Known(
            known.cells,
            [*known.layers, whole],
            values,
            np.append(known.bits, bits),
            np.append(known.steps, steps),
        )

    def _round_output(self, known: _Known, weight_error: float, sum_error: float) -> WholeLayer:
        count = self._output.units
        if self._only_label and count == 1:
            return self._sums(self._output, known).for_signs(weight_error, sum_error)
        scores = self._sums(self._output, known).for_scores(weight_error, sum_error)
        if not self._only_label or scores.weights.nnz * (count - 1) / 2 > scores.work:
            return scores
        # A lead has the errors of two scores.
        signs = self._sums(self._leads, known).for_signs(np.sqrt(2) * weight_error, np.sqrt(2) * sum_error)
        return min(signs, scores, key=lambda layer: layer.work)

    def _sums(self, layer: Layer, known: _Known) -> _Sums:
        if id(layer) not in known.sums:
            wanted = layer.sums(self._values).reshape(len(self._values), -1)
            known.sums[id(layer)] = _Sums(layer, known, wanted, self._samples.given)
        return known.sums[id(layer)]
