"""A model in floating point, as the importer leaves it: a network or a forest, and what its scores mean."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._core import Error

Array: TypeAlias = NDArray[Any]
Function = Callable[[Array], Array]
"""Acts on each element of an array whose last axis is the units."""


class ModelError(Error):
    """A model that cannot be converted."""


def product(values: Array, weights: sparse.csr_matrix) -> Array:
    """A weighted sum of each row of `values`, for each row of `weights`."""
    is_dense = 20 * weights.nnz > weights.shape[0] * weights.shape[1]
    return values @ (weights.toarray() if is_dense else weights).T


@dataclass
class Layer:
    """Each unit is `function` of the largest of `group` weighted sums of the features and the earlier
    units."""

    weights: sparse.csr_matrix
    bias: Array
    function: Function = np.positive
    group: int = 1

    @property
    def units(self) -> int:
        return len(self.bias) // self.group

    def sums(self, values: Array) -> Array:
        """By sample, unit and member of its group."""
        sums = product(values[:, : self.weights.shape[1]], self.weights) + self.bias
        return np.reshape(sums, (len(values), self.units, self.group))


@dataclass
class Network:
    hidden: list[Layer]
    output: Layer

    def values(self, features: Array) -> Array:
        """The features, and then every unit."""
        for layer in self.hidden:
            features = np.hstack([features, layer.function(layer.sums(features).max(axis=2))])
        return features

    def scores(self, features: Array) -> Array:
        return self.output.sums(self.values(features))[:, :, 0]


@dataclass
class Forest:
    """The nodes of all trees. One sends a sample left if its feature is at most the threshold."""

    roots: Array
    feature: Array
    """-1 for a leaf."""
    threshold: Array
    left: Array
    right: Array
    leaves: Array
    """What each node adds to each score."""
    bias: Array

    def walk(self, features: Array, visit: Callable[[Array, Array], object] | None = None) -> Array:
        """The leaf that each sample reaches in each tree. `visit` takes nodes, and the values that they
        test."""
        nodes = np.tile(self.roots, len(features))
        moving = np.arange(len(nodes))
        while len(moving := moving[self.feature[nodes[moving]] >= 0]):
            here = nodes[moving]
            tested = features[moving // len(self.roots), self.feature[here]]
            if visit:
                visit(here, tested)
            nodes[moving] = np.where(tested <= self.threshold[here], self.left[here], self.right[here])
        return nodes.reshape(len(features), -1)

    def scores(self, features: Array) -> Array:
        return sum(self.leaves[nodes] for nodes in self.walk(features).T) + self.bias


@dataclass
class Model:
    body: Network | Forest
    shape: tuple[int, ...]
    """Of one record's features."""
    classes: list[Any] | None = None
    """A classifier takes the class with the highest score or, given one score, the second if that is
    positive."""
    headings: list[str] = field(default_factory=list)


def winners(scores: Array) -> Array:
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)
