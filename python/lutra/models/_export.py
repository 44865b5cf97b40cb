"""From a fitted estimator to ONNX."""

import copy
import os
from collections.abc import Iterator, Sequence
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from .._core import FileError
from ._model import ModelError

_OPSETS = {"": 17, "ai.onnx.ml": 3}
_BOOSTER_OPSET = 15
"""The latest that onnxmltools writes."""


def load(path: str | os.PathLike[str]) -> onnx.ModelProto:
    try:
        return onnx.load(os.fspath(path))
    except OSError as error:
        raise FileError(f"{os.fspath(path)}: cannot read: {error.strerror}") from error
    except DecodeError as error:
        raise FileError(f"{os.fspath(path)}: not an ONNX model, or a damaged one") from error


def _steps(estimator: Any) -> Iterator[Any]:
    yield estimator
    for _, step in getattr(estimator, "steps", ()):
        yield from _steps(step)


def _library(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def _register(booster: Any) -> None:
    """Lets skl2onnx hand one of XGBoost's or LightGBM's estimators to onnxmltools."""
    from skl2onnx import update_registered_converter
    from skl2onnx.common import shape_calculator

    if _library(booster) == "xgboost":
        from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost as converter
    else:
        from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm as converter
    if hasattr(booster, "predict_proba"):
        shapes = shape_calculator.calculate_linear_classifier_output_shapes
        options = {"nocl": [True, False], "zipmap": [True, False, "columns"]}
    else:
        shapes, options = shape_calculator.calculate_linear_regressor_output_shapes, None
    update_registered_converter(type(booster), type(booster).__name__, shapes, converter, options=options)


def _register_linear_svc(estimator: Any) -> None:
    """In a pipeline, skl2onnx gives this classifier an option that it then refuses."""
    from skl2onnx import update_registered_converter
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes as shapes
    from skl2onnx.operator_converters.linear_classifier import convert_sklearn_linear_classifier as converter

    options = dict.fromkeys(("nocl", "output_class_labels", "raw_scores", "zipmap"), [True, False])
    update_registered_converter(type(estimator), "SklearnLinearSVC", shapes, converter, options=options)


def _export_booster(booster: Any, features: int) -> onnx.ModelProto:
    import onnxmltools
    from onnxmltools.convert.common.data_types import FloatTensorType

    convert = onnxmltools.convert_xgboost if _library(booster) == "xgboost" else onnxmltools.convert_lightgbm
    return convert(
        booster, initial_types=[("x", FloatTensorType([None, features]))], target_opset=_BOOSTER_OPSET
    )


def _export_estimator(estimator: Any, features: int, headings: Sequence[str]) -> onnx.ModelProto:
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType

    for step in _steps(estimator):
        if _library(step) in ("xgboost", "lightgbm"):
            _register(step)
        elif type(step).__name__ == "LinearSVC":
            _register_linear_svc(step)
    inputs = [("x", FloatTensorType([None, features]))]
    # A transformer of columns may pick them by name.
    if headings and any(hasattr(step, "transformers_") for step in _steps(estimator)):
        inputs = [(heading, FloatTensorType([None, 1])) for heading in headings]
    return convert_sklearn(estimator, initial_types=inputs, target_opset=_OPSETS)


def export(fitted: Any, features: int, headings: Sequence[str]) -> onnx.ModelProto:
    # onnxmltools knows XGBoost's features by number alone.
    if any(_library(step) == "xgboost" for step in _steps(fitted)):
        fitted = copy.deepcopy(fitted)
    try:
        for step in _steps(fitted):
            if _library(step) == "xgboost":
                (step.get_booster() if hasattr(step, "get_booster") else step).feature_names = None
        if _library(fitted) in ("xgboost", "lightgbm"):
            return _export_booster(fitted, features)
        return _export_estimator(fitted, features, headings)
    except ImportError:
        raise
    except Exception as error:  # The converters raise every kind.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"{type(fitted).__name__} cannot be written as ONNX; is it fitted? {cause}"
        ) from error
