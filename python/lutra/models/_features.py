"""The samples, and the cells that each feature's range is cut into."""

from dataclasses import dataclass

import numpy as np

from ._model import Array

MOST_BITS = 16
_MOST_SAMPLES = 2000
_NEIGHBOURS = 4000
_FARTHEST_NEIGHBOUR = 0.5
"""A made-up sample is a given one, moved by at most this much of the difference between two others."""
_HEADROOM = 0.05
"""How much of a feature's range is added at each end."""


@dataclass
class Cells:
    """Feature i is known as one of 2^bits[i] cells of width[i], the first of which starts at base[i]."""

    bits: Array
    base: Array
    width: Array

    def of(self, features: Array) -> Array:
        return np.clip(np.floor((features - self.base) / self.width), 0, 2**self.bits - 1).astype(np.int64)


def _spacing(values: Array) -> float:
    """That of the even grid on which all the values lie, as whole numbers or pixels do; 0 for none."""
    levels = np.unique(values)
    if len(levels) < 2 or 4 * len(levels) > len(values):
        return 0.0
    span = levels[-1] - levels[0]
    count = round(span / np.diff(levels).min())
    places = (levels - levels[0]) / span * count
    return span / count if count < 2**MOST_BITS and np.abs(places - np.round(places)).max() < 1e-2 else 0.0


class Samples:
    """The given samples, and more that lie near them. A model is surer of what it was fitted on than of what
    comes later, so widths that only the given ones need would be too narrow."""

    def __init__(self, given: Array) -> None:
        self.least, self.most = given.min(axis=0), given.max(axis=0)
        self.spacing = np.array([_spacing(column) for column in given.T])
        random = np.random.default_rng(0)
        centres, starts, ends = given[random.integers(len(given), size=(3, _NEIGHBOURS))]
        near = centres + random.uniform(0, _FARTHEST_NEIGHBOUR, (_NEIGHBOURS, 1)) * (ends - starts)
        near = np.clip(near, self.least, self.most)
        grid = np.where(self.spacing > 0, self.spacing, 1)
        near = np.where(self.spacing > 0, self.least + np.round((near - self.least) / grid) * grid, near)
        kept = random.permutation(given)[:_MOST_SAMPLES]
        self.given = len(kept)
        self.features = np.vstack([kept, near])

    @property
    def span(self) -> Array:
        return self.most - self.least

    def cells(self, wanted: Array, edges: Array | None = None) -> Cells:
        """Cells that cover the samples, with one's edge at each of `edges`. A grid takes no more bits than it
        needs."""
        is_grid = self.spacing > 0
        levels = np.round(self.span / np.where(is_grid, self.spacing, np.inf)) + 1
        grid_bits = np.ceil(np.log2(levels)).astype(int)
        is_exact = is_grid & (wanted >= grid_bits)
        bits = np.where(is_exact, grid_bits, np.clip(wanted, 0, MOST_BITS)).astype(int)

        size = np.where(self.span > 0, self.span, np.maximum(np.abs(self.most), 1))
        # What takes no bits can have room for anything.
        room = np.where(bits == 0, 1e3 * size, np.where(is_grid, self.spacing / 2, _HEADROOM * size))
        base, top = self.least - room, self.most + room
        width = (top - base) / 2**bits
        if edges is not None:
            edges = np.clip(edges, base, top)
            below = np.clip(np.round((edges - base) / width), 1, np.maximum(2**bits - 1, 1))
            aligned = np.maximum((edges - base) / below, (top - edges) / np.maximum(2**bits - below, 1))
            base, width = np.where(bits > 0, [edges - below * aligned, aligned], [base, width])
        spare = np.where(self.least == 0, 0, (2**bits - levels) // 2)
        base = np.where(is_exact, self.least - (spare + 0.5) * self.spacing, base)
        return Cells(bits, base, np.where(is_exact, self.spacing, width))
