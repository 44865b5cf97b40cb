"""ONNX's operators on tensors. Each takes the call, and then its inputs."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper
from scipy import sparse, special

from ._model import Array
from ._tensors import Activated, Affine, Choice, Probabilities, Tensor, Units, Unsupported, concatenated


@dataclass
class Call:
    name: str
    attributes: dict[str, Any]
    units: Units

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)


OPERATORS: dict[str, Callable[..., Any]] = {}


def operator(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        OPERATORS.update(dict.fromkeys(names, function))
        return function

    return register


def constant(value: Any) -> Array:
    if not isinstance(value, np.ndarray):
        raise Unsupported("a second operand depends on the features")
    return value


def _gelu(z: Array, call: Call) -> Array:
    if call.get("approximate") == "tanh":
        return z / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (z + 0.044715 * z**3)))
    return z * special.ndtr(z)


def _elu(z: Array, alpha: float) -> Array:
    return np.where(z > 0, z, alpha * np.expm1(np.minimum(z, 0)))


_ACTIVATIONS: dict[str, Callable[[Array, Call], Array]] = {
    "Abs": lambda z, call: np.abs(z),
    "Elu": lambda z, call: _elu(z, call.get("alpha", 1.0)),
    "Erf": lambda z, call: special.erf(z),
    "Exp": lambda z, call: np.exp(np.minimum(z, 700)),
    "Gelu": _gelu,
    "HardSigmoid": lambda z, call: np.clip(call.get("alpha", 0.2) * z + call.get("beta", 0.5), 0, 1),
    "HardSwish": lambda z, call: z * np.clip(z / 6 + 0.5, 0, 1),
    "LeakyRelu": lambda z, call: np.where(z > 0, z, call.get("alpha", 0.01) * z),
    "Relu": lambda z, call: np.maximum(z, 0),
    "Selu": lambda z, call: call.get("gamma", 1.0507009873554805)
    * _elu(z, call.get("alpha", 1.6732632423543772)),
    "Sigmoid": lambda z, call: special.expit(z),
    "Softplus": lambda z, call: np.logaddexp(z, 0),
    "Softsign": lambda z, call: z / (1 + np.abs(z)),
    "Tanh": lambda z, call: np.tanh(z),
}


@operator(*_ACTIVATIONS)
def _activation(call: Call, x: Tensor) -> Activated:
    return call.units.activated(x).then(lambda z: _ACTIVATIONS[call.name](z, call))


@operator("Clip")
def _clip(call: Call, x: Tensor, least: Array | None = None, most: Array | None = None) -> Activated:
    low = call.get("min", -np.inf) if least is None else constant(least).item()
    high = call.get("max", np.inf) if most is None else constant(most).item()
    return call.units.activated(x).then(lambda z: np.clip(z, low, high))


@operator("PRelu")
def _parametric_relu(call: Call, x: Tensor, slope: Array) -> Activated:
    slopes = np.broadcast_to(constant(slope), x.shape).ravel()
    return call.units.activated(x).then(lambda z: np.where(z > 0, z, slopes * z))


@operator("Identity", "Dropout", "ZipMap", "Imputer")
def _identity(call: Call, x: Any, *_: Any) -> Any:
    return x


@operator("Cast")
def _cast(call: Call, x: Any) -> Any:
    kind = helper.tensor_dtype_to_np_dtype(call.get("to"))
    if isinstance(x, Tensor) and kind.kind != "f":
        raise Unsupported("it casts what depends on the features to a whole number")
    return x.astype(kind) if isinstance(x, np.ndarray) else x


@operator("Constant")
def _constant(call: Call) -> Array:
    return np.asarray(next(iter(call.attributes.values())))


@operator("ConstantOfShape")
def _constant_of_shape(call: Call, shape: Array) -> Array:
    return np.full(tuple(constant(shape)), np.ravel(call.get("value", 0.0))[0])


@operator("Shape")
def _shape(call: Call, x: Any) -> Array:
    return np.array(x.shape[call.get("start", 0) : call.get("end")], np.int64)


def _moved(call: Call, x: Any, move: Callable[[Array], Array]) -> Any:
    if isinstance(x, np.ndarray):
        return np.asarray(move(x))
    return x if isinstance(x, Choice) else call.units.affine(x).moved(move)


def _axes(call: Call, axes: Array | None) -> tuple[int, ...] | None:
    given = call.get("axes") if axes is None else constant(axes)
    return None if given is None else tuple(np.ravel(given))


@operator("Reshape")
def _reshape(call: Call, x: Any, shape: Array) -> Any:
    sizes = constant(shape)
    return _moved(call, x, lambda it: it.reshape([size or it.shape[axis] for axis, size in enumerate(sizes)]))


@operator("Flatten")
def _flatten(call: Call, x: Any) -> Any:
    return _moved(call, x, lambda it: it.reshape(math.prod(it.shape[: call.get("axis", 1)]), -1))


@operator("Transpose")
def _transpose(call: Call, x: Any) -> Any:
    return _moved(call, x, lambda it: it.transpose(call.get("perm")))


@operator("Squeeze", "Unsqueeze")
def _squeeze(call: Call, x: Any, axes: Array | None = None) -> Any:
    change: Callable[..., Array] = np.squeeze if call.name == "Squeeze" else np.expand_dims
    return _moved(call, x, lambda it: change(it, _axes(call, axes)))


@operator("Gather", "ArrayFeatureExtractor")
def _gather(call: Call, x: Any, indexes: Any) -> Any:
    if isinstance(indexes, Choice):
        return Choice(indexes.scores, constant(x).ravel()[indexes.classes].tolist())
    if call.name == "Gather":
        return _moved(call, x, lambda it: np.take(it, constant(indexes), call.get("axis", 0)))
    return _moved(call, x, lambda it: np.take(it, constant(indexes).ravel(), -1))


@operator("Slice")
def _slice(call: Call, x: Any, *operands: Array | None) -> Any:
    given = operands or (call.get("starts"), call.get("ends"), call.get("axes"))
    starts, ends, axes, steps = (None if it is None else np.asarray(it) for it in (*given, None, None)[:4])
    parts = [slice(None)] * len(x.shape)
    for at, (start, end) in enumerate(zip(constant(starts), constant(ends), strict=True)):
        parts[at if axes is None else axes[at]] = slice(start, end, None if steps is None else steps[at])
    return _moved(call, x, lambda it: it[tuple(parts)])


@operator("Pad")
def _pad(
    call: Call, x: Tensor, pads: Array | None = None, value: Array | None = None, axes: Any = None
) -> Any:
    if axes is not None or call.get("value") or (value is not None and constant(value).any()):
        raise Unsupported("it pads with other than zeros, or names its axes")
    widths = np.reshape(call.get("pads") if pads is None else constant(pads), (2, -1)).T
    mode = call.get("mode", "constant")
    options: dict[str, Any] = {"constant_values": -1} if mode == "constant" else {}
    return call.units.affine(x).moved(lambda it: np.pad(it, widths, mode, **options))


@operator("Concat", "FeatureVectorizer")
def _concat(call: Call, *parts: Any) -> Any:
    axis = call.get("axis", 1)
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts, axis)
    return concatenated([call.units.affine(part) for part in parts], axis)


@operator("Add", "Sum", "Mean")
def _add(call: Call, *terms: Any) -> Any:
    if all(isinstance(term, np.ndarray) for term in terms) and call.name != "Mean":
        return np.asarray(sum(terms))
    total = call.units.affine(terms[0])
    for term in terms[1:]:
        total = total.plus(call.units.affine(term))
    return total.times(1 / len(terms)) if call.name == "Mean" else total


@operator("Neg")
def _negate(call: Call, x: Any) -> Any:
    return np.asarray(-x) if isinstance(x, np.ndarray) else call.units.affine(x).times(-1)


@operator("Sub")
def _subtract(call: Call, x: Any, y: Any) -> Any:
    return _add(call, x, _negate(call, y))


@operator("Mul")
def _multiply(call: Call, x: Any, y: Any) -> Any:
    x, y = (y, x) if isinstance(x, np.ndarray) else (x, y)
    if isinstance(y, np.ndarray):
        return np.asarray(x * y) if isinstance(x, np.ndarray) else call.units.affine(x).times(y)
    # Two functions of one sum, as in SiLU, are one function of it.
    first, second = call.units.activated(x), call.units.activated(y)
    if first.source is None or first.source is not second.source:
        raise Unsupported("both factors depend on the features")
    return Activated(first.sums, lambda z: first.function(z) * second.function(z), first.source)


@operator("Div")
def _divide(call: Call, x: Any, y: Any) -> Any:
    if isinstance(x, np.ndarray) and x.dtype.kind in "iu":
        return np.asarray(x // constant(y))
    return _multiply(call, x, np.asarray(1 / constant(y).astype(float)))


@operator("MatMul")
def _matrix_product(call: Call, x: Any, y: Any) -> Affine:
    left, right = call.units.affine(x), constant(y)
    if right.ndim > 2:
        raise Unsupported("its weights have more than two dimensions")
    matrix = sparse.kron(sparse.eye(left.bias.size // len(right)), right.reshape(len(right), -1).T)
    return left.mapped(matrix, left.shape[:-1] + right.shape[1:])


@operator("Gemm")
def _general_product(call: Call, x: Any, y: Any, addend: Any = None) -> Affine:
    left = _moved(call, x, np.transpose) if call.get("transA") else x
    product = _matrix_product(call, left, constant(y).T if call.get("transB") else y).times(
        call.get("alpha", 1.0)
    )
    return product if addend is None else product.plus(call.units.affine(addend).times(call.get("beta", 1.0)))


@operator("BatchNormalization")
def _normalise(call: Call, x: Tensor, *statistics: Array) -> Affine:
    shape = (-1,) + (1,) * (len(x.shape) - 2)
    scale, bias, mean, variance = (constant(it).astype(float).reshape(shape) for it in statistics)
    return (
        call.units.affine(x)
        .plus(-mean)
        .times(scale / np.sqrt(variance + call.get("epsilon", 1e-5)))
        .plus(bias)
    )


@operator("ReduceMean", "ReduceSum")
def _reduce(call: Call, x: Tensor, axes: Array | None = None) -> Affine:
    tensor, chosen = call.units.affine(x), _axes(call, axes) or tuple(range(len(x.shape)))
    shape = tensor.bias.sum(chosen, keepdims=bool(call.get("keepdims", 1))).shape
    places = np.moveaxis(tensor.places, chosen, range(-len(chosen), 0)).reshape(*shape, -1)
    return tensor.combined(places, 1 / places.shape[-1] if call.name == "ReduceMean" else 1.0)


def _windows(call: Call, places: Array, kernel: Any) -> Array:
    """By record, channel, position and place in the kernel: the element there, -1 in the padding, or -2 past
    it."""
    sizes, kernel = np.array(places.shape[2:]), np.array(kernel)
    strides, dilations = (np.array(call.get(name, [1] * len(sizes))) for name in ("strides", "dilations"))
    reach = (kernel - 1) * dilations + 1
    before, after = np.reshape(call.get("pads", [0] * 2 * len(sizes)), (2, -1))
    if call.get("auto_pad", "").startswith("SAME"):
        total = np.maximum((-(-sizes // strides) - 1) * strides + reach - sizes, 0)
        before = (total + (call.get("auto_pad") == "SAME_LOWER")) // 2
        after = total - before
    counts = (sizes + before + after - reach + (strides - 1) * call.get("ceil_mode", 0)) // strides + 1
    if call.get("ceil_mode"):
        counts -= (counts - 1) * strides >= sizes + before
    padded = np.pad(places, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=-1)
    padded = np.pad(padded, [(0, 0), (0, 0), *((0, stride) for stride in strides)], constant_values=-2)
    views = []
    for offset in itertools.product(*map(range, kernel)):
        starts = np.array(offset) * dilations
        views.append(padded[(..., *map(slice, starts, starts + (counts - 1) * strides + 1, strides))])
    return np.stack(views, -1)


@operator("Conv")
def _convolve(call: Call, x: Tensor, kernels: Array, bias: Array | None = None) -> Affine:
    tensor, groups = call.units.affine(x), call.get("group", 1)
    windows = _windows(call, tensor.places, constant(kernels).shape[2:])
    positions = windows.shape[2:-1]
    # By group, kernel, position and then all that one kernel covers.
    places = windows.reshape(groups, kernels.shape[1], math.prod(positions), -1).swapaxes(1, 2)
    factors = kernels.reshape(groups, len(kernels) // groups, 1, -1)
    sums = tensor.combined(places.reshape(groups, 1, math.prod(positions), -1), factors)
    sums = Affine(sums.weights, sums.bias.reshape(1, len(kernels), *positions))
    return sums if bias is None else sums.plus(constant(bias).reshape(-1, *[1] * len(positions)))


@operator("AveragePool", "GlobalAveragePool")
def _average_pool(call: Call, x: Tensor) -> Affine:
    tensor = call.units.affine(x)
    places = _windows(call, tensor.places, call.get("kernel_shape", x.shape[2:]))
    return tensor.combined(places, 1 / (places >= -call.get("count_include_pad", 0)).sum(-1, keepdims=True))


@operator("MaxPool", "GlobalMaxPool")
def _max_pool(call: Call, x: Tensor) -> Activated:
    pooled = call.units.activated(x)
    if pooled.source is None or not pooled.rises_alike():
        pooled = call.units.activated(call.units.affine(x))
    places = _windows(call, pooled.sums.places[..., 0], call.get("kernel_shape", x.shape[2:]))
    places = np.where(places >= 0, places, places.max(-1, keepdims=True))
    return Activated(pooled.sums.combined(places[..., None]), pooled.function)


def _class_scores(call: Call, x: Any, default_axis: int) -> Affine:
    scores = x.scores if isinstance(x, Probabilities) else call.units.affine(x)
    if scores.shape[call.get("axis", default_axis)] != scores.bias.size:
        raise Unsupported("it does not go over all the scores of a record")
    return scores


@operator("Softmax", "LogSoftmax")
def _softmax(call: Call, x: Tensor) -> Probabilities:
    return Probabilities(_class_scores(call, x, -1))


@operator("ArgMax")
def _arg_max(call: Call, x: Any) -> Choice:
    scores = _class_scores(call, x, 0)
    return Choice(scores, list(range(scores.bias.size)))
