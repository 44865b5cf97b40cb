"""The operators of ONNX's domain for classical machine learning: scalers, linear models and trees."""

from typing import Any

import numpy as np

from ._model import Array, Forest
from ._operators import Call, operator
from ._tensors import Affine, Choice, Probabilities, Tensor, Unsupported

_MARGIN = 1e-6
"""A threshold moves by this much of itself, so that a value equal to it stays on its side through
rounding."""


@operator("Scaler")
def _scale(call: Call, x: Tensor) -> Affine:
    return (
        call.units.affine(x)
        .plus(-np.array(call.get("offset", [0.0])))
        .times(np.array(call.get("scale", [1.0])))
    )


@operator("Normalizer")
def _normalise(call: Call, x: Any) -> Probabilities:
    if not isinstance(x, Probabilities):
        raise Unsupported("it divides by what depends on the features")
    return x


def _classes(call: Call) -> list[Any]:
    names = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")
    return next(list(call.get(name)) for name in names if call.get(name))


def _regressed(call: Call, values: Affine) -> Tensor:
    if call.get("post_transform", "NONE") == "LOGISTIC":
        return call.units.activated(values).then(lambda z: (1 + np.tanh(z / 2)) / 2)
    if call.get("post_transform", "NONE") != "NONE":
        raise Unsupported(f"its result goes through {call.get('post_transform')}")
    return values


@operator("LinearClassifier", "LinearRegressor")
def _linear(call: Call, x: Tensor) -> Any:
    features = call.units.affine(x)
    weights = np.reshape(call.get("coefficients"), (-1, features.bias.size))
    scores = features.mapped(weights, (1, len(weights))).plus(np.array(call.get("intercepts") or [0.0]))
    if call.name == "LinearRegressor":
        return _regressed(call, scores)
    return Choice(scores, _classes(call)), Probabilities(scores)


def _numbers(call: Call, name: str) -> Array:
    return np.array(call.get(name, call.get(f"{name}_as_tensor", [])), float)


def _splits(call: Call, x: Affine, number: dict[tuple[int, int], int]) -> list[tuple[int, float, int, int]]:
    """Each node as its raw feature, threshold, left and right. A test for equality takes one node more."""
    weights = x.weights.copy()
    weights.eliminate_zeros()
    nodes = [(-1, 0.0, 0, 0)] * len(number)
    names = ("treeids", "modes", "featureids", "truenodeids", "falsenodeids")
    columns = [call.get(f"nodes_{name}") for name in names] + [_numbers(call, "nodes_values")]
    for node, (tree, mode, tested, if_true, if_false, value) in enumerate(zip(*columns, strict=True)):
        if mode == "LEAF":
            continue
        start, end = weights.indptr[tested : tested + 2]
        if end - start != 1 or weights.indices[start] >= call.units.features:
            raise Unsupported("its trees test more than scaled features")
        feature, factor = weights.indices[start], weights.data[start]
        threshold = (value - x.bias.flat[tested]) / factor
        margin = _MARGIN * (abs(threshold) + abs(value / factor)) + np.finfo(np.float32).tiny.item()
        yes, no = number[tree, if_true], number[tree, if_false]
        if mode in ("BRANCH_NEQ", "BRANCH_GT", "BRANCH_GTE"):
            yes, no = no, yes
        if mode in ("BRANCH_EQ", "BRANCH_NEQ"):
            nodes.append((feature, threshold + margin, yes, no))
            nodes[node] = (feature, threshold - margin, no, len(nodes) - 1)
        else:
            margin *= (1 if mode in ("BRANCH_LEQ", "BRANCH_GT") else -1) * np.sign(factor)
            nodes[node] = (feature, threshold + margin, *((yes, no) if factor > 0 else (no, yes)))
    return nodes


def _forest(call: Call, x: Tensor, prefix: str, outputs: int) -> Forest:
    keys = zip(call.get("nodes_treeids"), call.get("nodes_nodeids"), strict=True)
    number = {key: node for node, key in enumerate(keys)}
    splits = _splits(call, call.units.affine(x), number)
    feature, threshold, left, right = (np.array(column) for column in zip(*splits, strict=True))
    roots = np.setdiff1d(np.arange(len(splits)), [left[feature >= 0], right[feature >= 0]])
    leaves = np.zeros((len(splits), outputs))
    places = [
        number[key] for key in zip(call.get(f"{prefix}_treeids"), call.get(f"{prefix}_nodeids"), strict=True)
    ]
    np.add.at(
        leaves, (places, call.get(f"{prefix}_ids") if outputs > 1 else 0), _numbers(call, f"{prefix}_weights")
    )
    base = _numbers(call, "base_values")[-outputs:]
    return Forest(
        roots, feature, threshold, left, right, leaves, np.zeros(outputs) + (base if len(base) else 0)
    )


@operator("TreeEnsembleRegressor")
def _regression_trees(call: Call, x: Tensor) -> Tensor:
    forest = _forest(call, x, "target", call.get("n_targets", 1))
    aggregate = call.get("aggregate_function", "SUM")
    if aggregate not in ("SUM", "AVERAGE"):
        raise Unsupported(f"it takes the {aggregate} of its trees")
    forest.leaves /= len(forest.roots) if aggregate == "AVERAGE" else 1
    return _regressed(call, call.units.add(forest, (1, len(forest.bias))))


@operator("TreeEnsembleClassifier")
def _classification_trees(call: Call, x: Tensor) -> tuple[Choice, Affine | Probabilities]:
    classes = _classes(call)
    # Of two classes, only the second's score may be stored: as a probability if no weight is negative.
    has_one_score = len(classes) == 2 and len(set(call.get("class_ids"))) == 1
    forest = _forest(call, x, "class", 1 if has_one_score else len(classes))
    scores = call.units.add(forest, (1, len(forest.bias)))
    is_raw = call.get("post_transform", "NONE") == "NONE"
    if has_one_score and is_raw and forest.leaves.min() >= 0:
        scores = scores.times(np.array([-1.0, 1.0])).plus(np.array([1.0, 0.0]))
    return Choice(scores, classes), scores if is_raw and scores.bias.size > 1 else Probabilities(scores)
