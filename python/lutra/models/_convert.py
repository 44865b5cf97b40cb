"""Imports a model, finds the narrowest numbers that keep its answers, and assembles it."""

import functools
import math
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from .._frames import is_frame
from .._machine import cost
from .._program import Program, assemble
from ._export import export, load
from ._features import Samples
from ._forests import ForestRounder
from ._import import import_model
from ._model import Array, Forest, Model, ModelError, winners
from ._rounding import NetworkRounder
from ._search import Goal, Search, Whole
from ._source import Source


class ModelProgram(Program):
    """An ordinary program, with what `convert` found out about it."""

    def __init__(self, source: str, agreement: float) -> None:
        super().__init__(assemble(source=source)._core)
        self.source = source
        self.agreement = agreement
        """The share of the samples on which it agrees with the clear model."""

    @functools.cached_property
    def seconds(self) -> float:
        """The predicted time for a lone record, on this machine."""
        return float(cost(self)["seconds"])

    def __repr__(self) -> str:
        return f"<lutra model: agrees on {self.agreement:.1%} of samples, about {self.seconds:.3g} s each>"


def _numbers(fitted: Any, samples: Any) -> tuple[Any, Array, list[str]]:
    """The samples that have no gap, as given and as numbers, and the names of the features."""
    headings = [str(name) for name in getattr(fitted, "feature_names_in_", ())]
    if is_frame(samples):
        if headings and set(headings) <= set(samples.columns):
            samples = samples[headings]
        headings = list(samples.columns) if all(isinstance(name, str) for name in samples.columns) else []
    samples = samples.toarray() if hasattr(samples, "toarray") else samples
    try:
        numbers = (
            samples.to_numpy(float, na_value=np.nan) if is_frame(samples) else np.asarray(samples, float)
        )
    except (TypeError, ValueError) as error:
        raise ModelError(f"the samples must be numbers: {error}") from None
    if (
        numbers.ndim < 2
        or not (is_whole := np.isfinite(numbers).all(axis=tuple(range(1, numbers.ndim)))).any()
    ):
        raise ModelError("the samples must be rows of features, and some must have no gap")
    return (samples if is_frame(samples) else np.asarray(samples))[is_whole], numbers[is_whole], headings


def _model_of(
    fitted: Any, shape: tuple[int, ...], headings: list[str], labels: Sequence[Any] | None
) -> Model:
    features = math.prod(shape)
    if isinstance(fitted, str | os.PathLike):
        fitted = load(fitted)
    if getattr(fitted, "n_features_in_", features) != features:
        raise ModelError(f"the model has {fitted.n_features_in_} features, but the samples have {features}")
    proto = fitted if isinstance(fitted, onnx.ModelProto) else export(fitted, features, headings)
    classes = getattr(fitted, "classes_", None) if labels is None else labels
    if isinstance(classes, list) and labels is None:
        raise ModelError("a classifier with several outputs is not supported")
    model = import_model(proto, shape, None if classes is None else np.asarray(classes).tolist())
    if math.prod(model.shape) != features:
        raise ModelError(f"the model has {math.prod(model.shape)} features, but the samples have {features}")
    model.headings = headings or model.headings
    return model


def _agreement(fitted: Any, given: Any, features: Array, whole: Whole, goal: Goal) -> float:
    """An estimator is asked itself, so that a fault in writing or reading ONNX would show."""
    model, scores = whole.model, whole.scores(features)
    wanted = model.body.scores(features)
    if not hasattr(fitted, "get_params"):
        return float(goal.agrees(scores, wanted).mean())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        predicted = np.asarray(fitted.predict(given))
    if model.classes is None:
        return float(goal.agrees(scores, predicted.reshape(scores.shape)).mean())
    is_same = np.asarray(fitted.classes_)[winners(scores)] == predicted
    return float((is_same & Goal(False, goal.tolerance).agrees(scores, wanted)).mean())


def convert(
    fitted: Any,
    samples: Any,
    /,
    *,
    agreement: float = 0.99,
    scores: bool = False,
    tolerance: float | None = None,
    labels: Sequence[Any] | None = None,
) -> ModelProgram:
    """Converts an estimator of scikit-learn, XGBoost or LightGBM, an ONNX model, or the path of one.

    `samples` are raw features like those to come, such as the training set. The program gives the clear
    model's answer on at least the share `agreement` of them: the same label, and each value or score within
    `tolerance`, which is a hundredth of their range unless given. `labels` name the classes, and make a graph
    that ends in plain scores a classifier.
    """
    if not 0 < agreement <= 1 or not (tolerance is None or tolerance > 0):
        raise ModelError("agreement is a share, above 0 and at most 1, and tolerance is above 0")
    given, numbers, headings = _numbers(fitted, samples)
    model = _model_of(fitted, numbers.shape[1:], headings, labels)
    features = numbers.reshape(len(numbers), -1)
    trials = Samples(features)
    wanted = model.body.scores(trials.features)
    shows_scores = scores or model.classes is None
    goal = Goal(
        model.classes is not None,
        (tolerance or np.ptp(wanted[: trials.given]) / 100 or 1e-9) if shows_scores else None,
    )

    rounder: ForestRounder | NetworkRounder
    if isinstance(model.body, Forest):
        rounder = ForestRounder(model, model.body, trials, shows_scores)
    else:
        rounder = NetworkRounder(model, model.body, trials, shows_scores)
    whole = Search(rounder, trials, wanted, goal, agreement).cheapest()
    reached = _agreement(fitted, given, features, whole, goal)
    if reached < agreement:
        warnings.warn(f"the program agrees with the model on only {reached:.1%} of the samples", stacklevel=2)
    source = Source()
    source.declare(f"; It agrees with the clear model on {reached:.1%} of {len(features)} samples.")
    whole.write(source, shows_scores)
    return ModelProgram(source.text(), reached)
