"""Trees on whole numbers."""

from dataclasses import dataclass, replace

import numpy as np

from . import _work
from ._features import MOST_BITS, Cells, Samples
from ._model import Array, Forest, Model, winners
from ._source import Scores, Source


def _whole_digits(most: float) -> int:
    """The bits that hold it."""
    return -(-int(most).bit_length() // _work.DIGIT_BITS) * _work.DIGIT_BITS


@dataclass
class WholeForest:
    model: Model
    cells: Cells
    forest: Forest
    """Its thresholds are cells, and its leaves and biases whole numbers from 0."""
    scale: Scores | None
    """None for one tree whose leaves are the classes themselves."""
    samples: Samples

    @property
    def trial_scores(self) -> Array:
        return self.scores(self.samples.features)

    @property
    def work(self) -> float:
        comparisons = self.cells.bits[self.forest.feature[self.forest.feature >= 0]].sum()
        bits = _whole_digits(self.scale.most) * self.scale.count if self.scale else 0
        return float(
            _work.INPUT_BIT * self.cells.bits.sum() + comparisons + _work.of_digits(bits, comparisons)
        )

    def scores(self, features: Array) -> Array:
        sums = self.forest.scores(self.cells.of(features))
        if self.scale is None:
            count = self.model.body.bias.size if isinstance(self.model.body, Forest) else 1
            return sums - 0.5 if count == 1 else np.eye(count)[sums[:, 0]]
        return self.scale.offset + self.scale.step * sums

    def write(self, source: Source, shows_scores: bool) -> None:
        width = source.input(self.model, self.cells)
        scale = self.scale or Scores(1, 1, 0, len(self.model.classes or ()))
        source.declare_scores(scale)
        for feature in np.flatnonzero(self.cells.bits):
            source.declare(f".reg u{width} x{feature}")
            source.add(
                f"ld x{feature}, x[{feature}]",
                f"shr x{feature}, x{feature}, {width - self.cells.bits[feature]}",
            )
        source.add(*(f"mov score{at}, {bias}" for at, bias in enumerate(self.forest.bias)))
        registers = 0
        for number, root in enumerate(self.forest.roots):
            source.add(f"; Tree {number}.")
            for at in range(scale.count):
                choices: dict[tuple[int, int, str, str], str] = {}
                if (value := self._choose(source, root, at, choices)) != "0":
                    source.add(f"add score{at}, score{at}, {value}")
                registers = max(registers, len(choices))
        source.declare(f".reg u{scale.width} ", [f"node{at}" for at in range(max(registers, 1))])
        if self.scale is None:
            source.label(self.model.classes or (), "score0", scale.width)
        else:
            source.outputs(self.model, scale, shows_scores)

    def _choose(
        self, source: Source, node: int, score: int, choices: dict[tuple[int, int, str, str], str]
    ) -> str:
        """What the tree below `node` adds to a score, as a constant or a register."""
        forest = self.forest
        feature, threshold = int(forest.feature[node]), int(forest.threshold[node])
        if feature < 0:
            return str(forest.leaves[node, score])
        if not 0 <= threshold < 2 ** self.cells.bits[feature] - 1:
            return self._choose(
                source, (forest.right if threshold < 0 else forest.left)[node], score, choices
            )
        left, right = (
            self._choose(source, side[node], score, choices) for side in (forest.left, forest.right)
        )
        if left == right:
            return left
        if (key := (feature, threshold, left, right)) not in choices:
            choices[key] = f"node{len(choices)}"
            source.add(f"gt r0, x{feature}, {threshold}", f"csel {choices[key]}, r0, {right}, {left}")
        return choices[key]


class ForestRounder:
    """Its two knobs are the share of samples that a feature may send the wrong way in a tree, and the leaves'
    step."""

    knobs = 2
    caution = 4
    """How many times fewer misses than were asked for it aims at. One more bit of a feature halves its wrong
    turns, and adds little to the work."""

    def __init__(self, model: Model, forest: Forest, samples: Samples, shows_scores: bool) -> None:
        self._model, self._forest, self._samples = model, forest, samples
        self._has_class_leaves = model.classes is not None and len(forest.roots) == 1 and not shows_scores
        self._spread = forest.scores(samples.features).std(axis=0).max() or 1.0
        visits: list[tuple[Array, Array]] = [(np.zeros(0, int), np.zeros(0))]
        forest.walk(samples.features, lambda nodes, tested: visits.append((nodes, tested)))
        nodes, tested = map(np.concatenate, zip(*visits, strict=True))

        # The threshold that most samples meet is kept exactly.
        self._edges = samples.least.copy()
        order = np.argsort(np.bincount(nodes, minlength=len(forest.feature)), kind="stable")
        order = order[forest.feature[order] >= 0]
        self._edges[forest.feature[order]] = forest.threshold[order]

        feature, goes_left = forest.feature[nodes], tested <= forest.threshold[nodes]
        self._wrong_turns = np.zeros((MOST_BITS + 1, len(self._edges)))
        self._last_left = np.zeros((MOST_BITS + 1, len(forest.feature)))
        for bits in range(MOST_BITS + 1):
            cells = samples.cells(np.full(len(self._edges), bits), self._edges)
            cell = Cells(cells.bits[feature], cells.base[feature], cells.width[feature]).of(tested)
            # The cell that a threshold lies in goes as most of its samples do, or else as its middle does.
            own, part = np.divmod(
                (forest.threshold - cells.base[forest.feature]) / cells.width[forest.feature], 1
            )
            votes = np.bincount(nodes, (cell == own[nodes]) * (goes_left - 0.5), len(own)) + (part - 0.5) / 2
            self._last_left[bits] = np.clip(own - (votes < 0), -1, 2 ** cells.bits[forest.feature] - 1)
            is_wrong = (cell <= self._last_left[bits, nodes]) != goes_left
            self._wrong_turns[bits] = np.bincount(feature[is_wrong], minlength=len(self._edges))
        self._wrong_turns /= len(samples.features) * len(forest.roots)

        self._tree = np.zeros(len(forest.feature), int)
        level = forest.roots
        self._tree[level] = np.arange(len(level))
        while len(level := level[forest.feature[level] >= 0]):
            self._tree[forest.left[level]] = self._tree[forest.right[level]] = self._tree[level]
            level = np.union1d(forest.left[level], forest.right[level])

    def round(self, knobs: Array) -> WholeForest:
        is_enough = self._wrong_turns <= np.maximum(
            knobs[0] / len(self._edges), self._wrong_turns.min(axis=0)
        )
        bits = is_enough.argmax(axis=0)
        cells, nodes = self._samples.cells(bits, self._edges), np.arange(len(self._forest.feature))
        forest = replace(self._forest, threshold=self._last_left[bits[self._forest.feature], nodes])
        if self._has_class_leaves:
            classes = winners(forest.leaves + forest.bias)[:, None]
            return WholeForest(
                self._model,
                cells,
                replace(forest, leaves=classes, bias=np.zeros(1, int)),
                None,
                self._samples,
            )

        is_leaf, shape = forest.feature < 0, (len(forest.roots), len(forest.bias))
        least, most = np.full(shape, np.inf), np.full(shape, -np.inf)
        np.minimum.at(least, self._tree[is_leaf], forest.leaves[is_leaf])
        np.maximum.at(most, self._tree[is_leaf], forest.leaves[is_leaf])
        span = (most.sum(axis=0) + forest.bias).max() - (least.sum(axis=0) + forest.bias).min() or 1.0
        # The sum fills whole digits, with room for the rounding of each tree.
        levels = 2 ** _whole_digits(span * np.sqrt(len(forest.roots)) / (knobs[1] * self._spread) + 1) - 1
        step = span / max(levels - np.sqrt(len(forest.roots)), 1)
        leaves = np.where(is_leaf[:, None], np.round((forest.leaves - least[self._tree]) / step), 0).astype(
            np.int64
        )
        most = np.zeros(shape, np.int64)
        np.maximum.at(most, self._tree, leaves)
        forest = replace(forest, leaves=leaves, bias=np.zeros(shape[1], np.int64))
        # Leaves are rounded alike for every sample that reaches them, so the error has a mean, which is taken
        # out.
        given = self._samples.features[: self._samples.given]
        reached = self._forest.walk(given)
        offsets = self._forest.bias + sum(
            (self._forest.leaves[at] - step * leaves[at]).mean(axis=0) for at in reached.T
        )
        forest.bias = np.round((offsets - offsets.min()) / step).astype(np.int64)
        scale = Scores(shape[1], step, offsets.min(), (most.sum(axis=0) + forest.bias).max())
        return WholeForest(self._model, cells, forest, scale, self._samples)
