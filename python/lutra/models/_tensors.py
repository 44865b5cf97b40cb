"""What flows through an ONNX graph when it is run on one record of unknown features."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from ._model import Array, Forest, Function, Layer


class Unsupported(Exception):
    """Why an operator cannot be taken in the way that it is used."""


def widened(matrix: sparse.csr_matrix, columns: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], columns))


@dataclass(eq=False)
class Affine:
    """Each element, in row order, is a weighted sum of the features and the units so far."""

    weights: sparse.csr_matrix
    bias: Array
    """In the tensor's shape."""

    @classmethod
    def of_units(cls, first: int, shape: Sequence[int]) -> "Affine":
        count = math.prod(shape)
        return cls(sparse.eye(count, first + count, first, format="csr"), np.zeros(shape))

    @classmethod
    def of_constant(cls, value: Array) -> "Affine":
        return cls(sparse.csr_matrix((value.size, 1)), value.astype(float))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bias.shape

    @property
    def places(self) -> Array:
        return np.arange(self.bias.size).reshape(self.shape)

    def mapped(self, matrix: Any, shape: Sequence[int]) -> "Affine":
        matrix = sparse.csr_matrix(matrix, dtype=float)
        return Affine(matrix @ self.weights, (matrix @ self.bias.ravel()).reshape(shape))

    def combined(self, places: Array, factors: Array | float = 1.0) -> "Affine":
        """Sums elements over the last axis of `places`, in which -1 stands for a zero."""
        places, factors = np.broadcast_arrays(places, factors)
        rows = np.arange(places.size).reshape(places.shape) // places.shape[-1]
        kept = (places >= 0) & (factors != 0)
        size = (places.size // places.shape[-1], self.bias.size)
        return self.mapped(
            sparse.csr_matrix((factors[kept], (rows[kept], places[kept])), size), places.shape[:-1]
        )

    def moved(self, move: Callable[[Array], Array]) -> "Affine":
        return self.combined(np.asarray(move(self.places))[..., None])

    def times(self, factors: Array | float) -> "Affine":
        return self.combined(self.places[..., None], np.asarray(factors, float)[..., None])

    def plus(self, other: "Affine | Array") -> "Affine":
        other = other if isinstance(other, Affine) else Affine.of_constant(np.asarray(other))
        shape = np.broadcast_shapes(self.shape, other.shape)
        parts = [part.moved(lambda places: np.broadcast_to(places, shape)) for part in (self, other)]
        columns = max(part.weights.shape[1] for part in parts)
        weights = widened(parts[0].weights, columns) + widened(parts[1].weights, columns)
        return Affine(weights, parts[0].bias + parts[1].bias)


def concatenated(parts: Sequence[Affine], axis: int) -> Affine:
    columns = max(part.weights.shape[1] for part in parts)
    weights = sparse.vstack([widened(part.weights, columns) for part in parts], format="csr")
    whole = Affine(weights, np.concatenate([part.bias.ravel() for part in parts]))
    starts = np.cumsum([0] + [part.bias.size for part in parts])
    places = [part.places + start for part, start in zip(parts, starts, strict=False)]
    return whole.moved(lambda _: np.concatenate(places, axis))


@dataclass(eq=False)
class Activated:
    """`function` of the largest along the last axis of `sums`. It becomes a layer only when it is summed in
    turn, so that activations and pooling which follow each other make one layer."""

    sums: Affine
    function: Function = np.positive
    source: Affine | None = None
    """What `sums` came from, if nothing is pooled."""
    units: Affine | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sums.shape[:-1]

    def then(self, function: Function) -> "Activated":
        return replace(self, function=lambda sums: function(self.function(sums)), units=None)

    def rises_alike(self) -> bool:
        """Whether taking the largest may come before the function."""
        probes = np.sinh(np.linspace(-8, 8, 257))[:, None]
        with np.errstate(all="ignore"):
            results = self.function(probes)
        return results.shape == probes.shape and bool(np.all(results[1:] >= results[:-1]))


@dataclass
class Probabilities:
    """Known only to be in the order of the scores."""

    scores: Affine


@dataclass
class Choice:
    """The class with the highest score."""

    scores: Affine
    classes: list[Any]


Tensor = Affine | Activated


@dataclass
class Units:
    """The features and all that has been computed from them, other than by weighted sums."""

    features: int
    parts: list[Layer | Forest] = field(default_factory=list)
    count: int = 0

    def add(self, part: Layer | Forest, shape: Sequence[int]) -> Affine:
        self.parts.append(part)
        self.count += math.prod(shape)
        return Affine.of_units(self.features + self.count - math.prod(shape), shape)

    def affine(self, value: Any) -> Affine:
        if isinstance(value, np.ndarray):
            return Affine.of_constant(value)
        if isinstance(value, Activated):
            if value.units is None:
                weights = widened(value.sums.weights, self.features + self.count)
                layer = Layer(weights, value.sums.bias.ravel(), value.function, value.sums.shape[-1])
                value.units = self.add(layer, value.shape)
            return value.units
        if not isinstance(value, Affine):
            raise Unsupported("it computes on probabilities or on a label")
        return value

    def activated(self, value: Any) -> Activated:
        if isinstance(value, Activated):
            return value
        source = self.affine(value)
        return Activated(Affine(source.weights, source.bias[..., None]), source=source)
