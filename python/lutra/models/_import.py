"""From an ONNX graph to a `Model`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy import optimize, sparse

from . import _classical  # noqa: F401 (it registers its operators)
from ._model import Forest, Layer, Model, ModelError, Network
from ._operators import OPERATORS, Call
from ._tensors import Activated, Affine, Choice, Probabilities, Units, Unsupported, widened


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def _needed(graph: onnx.GraphProto, output: str) -> list[onnx.NodeProto]:
    names, nodes = {output}, []
    for node in reversed(graph.node):
        if names.intersection(node.output):
            names.update(filter(None, node.input))
            nodes.append(node)
    return nodes[::-1]


def _input_shape(given: onnx.ValueInfoProto, sample_shape: tuple[int, ...]) -> tuple[int, ...]:
    """With one record in its batch. The samples give what the graph leaves open."""
    if given.type.tensor_type.elem_type == onnx.TensorProto.STRING:
        raise ModelError(f"the model's input {given.name} is text, and only numbers are supported")
    sizes = [dimension.dim_value for dimension in given.type.tensor_type.shape.dim]
    if len(sizes) == 1 and sizes[0] > 1:
        return (sizes[0],)
    return (1, *(sizes[1:] if sizes and all(sizes[1:]) else sample_shape))


def _run(nodes: Sequence[onnx.NodeProto], values: dict[str, Any], units: Units) -> None:
    if lacking := sorted({node.op_type for node in nodes} - OPERATORS.keys()):
        raise ModelError(f"the model needs ONNX's {', '.join(lacking)}, which is not supported")
    for node in nodes:
        call = Call(node.op_type, {it.name: _attribute(it) for it in node.attribute}, units)
        try:
            result = OPERATORS[node.op_type](call, *(values[name] if name else None for name in node.input))
        except Unsupported as error:
            raise ModelError(f"ONNX's {node.op_type} is not supported here: {error}") from None
        except (ValueError, KeyError, IndexError, TypeError, AttributeError) as error:
            raise ModelError(f"the model's {node.op_type} does not fit its inputs: {error}") from error
        values.update(zip(node.output, result if isinstance(result, tuple) else [result], strict=False))


def _before_last_function(margin: Affine, units: Units) -> Affine:
    """The sign of a rising function of one sum, such as a sigmoid less a half, is that of the sum less a
    constant."""
    last, weights = units.parts[-1] if units.parts else None, margin.weights.toarray().ravel()
    is_alone = list(np.flatnonzero(weights)) == [units.features + units.count - 1]
    if not (isinstance(last, Layer) and len(last.bias) == 1 and is_alone):
        return margin
    sums = Affine(last.weights, last.bias)

    def value(z: float) -> float:
        return float(weights[-1] * last.function(np.array([z]))[0] + margin.bias.item())

    reach = 1e3
    if not Activated(sums, last.function).rises_alike() or value(-reach) * value(reach) >= 0:
        return margin
    units.parts.pop()
    units.count -= 1
    return sums.plus(np.array(-optimize.brentq(value, -reach, reach))).times(np.sign(weights[-1]))


def _joined(forests: Sequence[Forest], weights: Any, bias: Any) -> Forest:
    """One forest whose scores are weighted sums of theirs."""
    starts = np.cumsum([0] + [len(forest.feature) for forest in forests])
    blocks = np.split(weights, np.cumsum([len(forest.bias) for forest in forests])[:-1], axis=1)

    def gathered(name: str, is_node: bool = False) -> Any:
        return np.concatenate(
            [getattr(it, name) + is_node * at for it, at in zip(forests, starts, strict=False)]
        )

    return Forest(
        gathered("roots", True),
        gathered("feature"),
        gathered("threshold"),
        gathered("left", True),
        gathered("right", True),
        np.vstack([forest.leaves @ block.T for forest, block in zip(forests, blocks, strict=True)]),
        bias + weights @ gathered("bias"),
    )


def _body(scores: Affine, units: Units) -> Network | Forest:
    weights, bias = widened(scores.weights, units.features + units.count), scores.bias.ravel()
    layers = [part for part in units.parts if isinstance(part, Layer)]
    forests = [part for part in units.parts if isinstance(part, Forest)]
    if not forests:
        return Network(layers, Layer(sparse.csr_matrix(weights), bias))
    if layers or weights[:, : units.features].count_nonzero():
        raise ModelError("a model that has both trees and activations or linear terms is not supported")
    return _joined(forests, weights[:, units.features :].toarray(), bias)


def _scores_and_classes(
    result: Any, units: Units, labels: Sequence[Any] | None
) -> tuple[Affine, list[Any] | None]:
    if isinstance(result, Choice):
        scores, classes = result.scores, result.classes
    elif isinstance(result, Probabilities):
        scores, classes = result.scores, list(range(max(result.scores.bias.size, 2)))
    elif labels is None:
        return units.affine(result), None
    else:
        scores, classes = units.affine(result), list(range(max(math.prod(result.shape), 2)))
        if isinstance(result, Activated) and scores.bias.size == 1:
            scores = scores.plus(-result.function(np.zeros(1)))
    if labels is not None and len(labels) != len(classes):
        raise ModelError(f"the model has {len(classes)} classes, but {len(labels)} labels are given")
    if scores.bias.size == 2:
        scores = scores.mapped([[-1, 1]], (1,))
    return _before_last_function(scores, units), classes if labels is None else list(labels)


def import_model(
    proto: onnx.ModelProto, sample_shape: tuple[int, ...], labels: Sequence[Any] | None
) -> Model:
    """Takes the graph's first output, or its first of labels. Several inputs are features side by side."""
    graph = proto.graph
    values: dict[str, Any] = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    shapes = {it.name: _input_shape(it, sample_shape) for it in graph.input if it.name not in values}
    if not shapes or not graph.output:
        raise ModelError("the model has no input or no output")
    units = Units(0)
    for name, shape in shapes.items():
        values[name] = Affine.of_units(units.features, shape)
        units.features += math.prod(shape)
    of_labels = (onnx.TensorProto.INT64, onnx.TensorProto.STRING)
    output = min(graph.output, key=lambda it: it.type.tensor_type.elem_type not in of_labels).name
    _run(_needed(graph, output), values, units)
    scores, classes = _scores_and_classes(values[output], units, labels)
    first = next(iter(shapes.values()))
    shape = first[1:] if len(shapes) == 1 and len(first) > 2 else (units.features,)
    return Model(
        _body(scores, units), shape, classes, list(shapes) if len(shapes) == units.features > 1 else []
    )
