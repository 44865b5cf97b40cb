"""The cheapest rounding of a model that still agrees with it."""

import math
from dataclasses import dataclass

import numpy as np

from ._features import Samples
from ._forests import ForestRounder, WholeForest
from ._model import Array, winners
from ._networks import WholeNetwork
from ._rounding import NetworkRounder

Whole = WholeForest | WholeNetwork
_TURN = math.sqrt(2)
_FINEST, _COARSEST = 2.0**-20, 4.0
_MOST_ON_NEIGHBOURS = 0.999


@dataclass
class Goal:
    """What it is for scores to agree."""

    has_label: bool
    tolerance: float | None

    def agrees(self, scores: Array, wanted: Array) -> Array:
        agrees = winners(scores) == winners(wanted) if self.has_label else np.ones(len(scores), bool)
        return (
            agrees
            if self.tolerance is None
            else agrees & (np.abs(scores - wanted).max(axis=1) <= self.tolerance)
        )


@dataclass
class _Trial:
    knobs: Array
    whole: Whole
    error: float
    is_good: bool


@dataclass
class Search:
    rounder: ForestRounder | NetworkRounder
    samples: Samples
    wanted: Array
    """The clear model's scores."""
    goal: Goal
    agreement: float

    def cheapest(self) -> Whole:
        """Starts finer than is needed, and then coarsens whichever knob saves the most work for its error."""
        best = self._try(np.ones(self.rounder.knobs))
        while not best.is_good and best.knobs[0] > _FINEST:
            best = self._try(best.knobs / 2)
        if not best.is_good:
            return best.whole
        best = finer if (finer := self._try(best.knobs / 2)).is_good else best
        gains = dict.fromkeys(range(self.rounder.knobs), math.inf)
        proposals: dict[int, _Trial] = {}
        while gains:
            knob = max(gains, key=gains.__getitem__)
            if knob in proposals:
                best, proposals = proposals[knob], {}
            elif trial := self._coarsened(best, knob):
                # The other knobs' gains may be stale, but they change little.
                gains[knob] = (best.whole.work - trial.whole.work) / max(trial.error - best.error, 1e-30)
                proposals[knob] = trial
            else:
                del gains[knob]
        return best.whole

    def _coarsened(self, start: _Trial, knob: int) -> _Trial | None:
        knobs = start.knobs.copy()
        while knobs[knob] < _COARSEST:
            knobs[knob] *= _TURN
            trial = self._try(knobs)
            if not trial.is_good:
                break
            if trial.whole.work < start.whole.work:
                return trial
        return None

    def _try(self, knobs: Array) -> _Trial:
        whole = self.rounder.round(knobs)
        scores = whole.trial_scores
        on_given, on_neighbours = np.split(self.goal.agrees(scores, self.wanted), [self.samples.given])
        # The search ends at the very edge of what passes, so the samples' standard error is kept in hand.
        misses = 1 - self.agreement
        misses = max(misses - math.sqrt(misses / len(on_given)), misses / 2) / self.rounder.caution
        misses = max(misses, 1 - _MOST_ON_NEIGHBOURS)
        is_good = on_given.mean() >= self.agreement and on_neighbours.mean() >= 1 - misses
        errors = scores - self.wanted
        if self.goal.tolerance is None and errors.shape[1] > 1:
            errors -= errors.mean(axis=1, keepdims=True)
        return _Trial(knobs, whole, float(np.mean(errors**2)), bool(is_good))
