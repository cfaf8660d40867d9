"""What each ONNX operator does to a change of its inputs. Any other operator has no bound here."""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto
from scipy import sparse

from tickguard.app_processor.audit.changes import Change, Matrix, diagonal, matrix_of
from tickguard.app_processor.audit.curves import GATES, ONE, Curve
from tickguard.app_processor.policies.sessions import Tensors
from tickguard.app_processor.policies.speed.graph import Graph, attributes

PRODUCTS = ("Mul", "MatMul", "Gemm", "Conv", "ConvTranspose", "Einsum")
SUMS = ("Add", "Sub", "Sum", "Mean", "Concat")
LINEAR: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("Identity", "Cast", "Neg", "Div", "Reshape", "Flatten", "Squeeze"), (0,)),
    **dict.fromkeys(("Unsqueeze", "Transpose", "Slice", "Split", "Expand", "Tile", "Trilu"), (0,)),
    **dict.fromkeys(("Gather", "GatherElements", "GatherND", "Resize", "CumSum"), (0,)),
    **dict.fromkeys(("ReduceSum", "ReduceMean", "AveragePool", "GlobalAveragePool"), (0,)),
    **dict.fromkeys(("Pad", "ScatterND", "ScatterElements"), (0, 2)),
    "Where": (1, 2),
    "BatchNormalization": (0, 2, 3),
}
"""The inputs in which each is linear, while its others are constant."""
SLOPES: dict[str, Callable[[dict[str, Any]], tuple[float, ...]]] = {
    **dict.fromkeys(("Relu", "Celu", "Clip", "Softsign", "Atan", "Asinh"), lambda keys: (0, 1)),
    **dict.fromkeys(("Abs", "Sin", "Cos"), lambda keys: (-1, 1)),
    "Sigmoid": lambda keys: (0, 0.25),
    "Tanh": lambda keys: (0, 1),
    "Softplus": lambda keys: (0, 1),
    "LeakyRelu": lambda keys: (keys.get("alpha", 0.01), 1),
    "Elu": lambda keys: (0, keys.get("alpha", 1), 1),
    "Selu": lambda keys: tuple(
        keys.get("gamma", 1.050701) * slope for slope in (0, keys.get("alpha", 1.673264), 1)
    ),
    "Gelu": lambda keys: (
        (-0.128994, 1.128994) if keys.get("approximate") == b"tanh" else (-0.128905, 1.128905)
    ),
    "Mish": lambda keys: (-0.112527, 1.088499),
    "HardSwish": lambda keys: (-0.5, 1.5),
}
"""From an activation's attributes, slopes between which all of its slopes lie."""


class Step(NamedTuple):
    """How a tensor's change follows from the changes of `inputs`."""

    inputs: list[str]
    apply: Callable[..., Change]


def bend(name: str, low: Any, high: Any) -> Step:
    return Step([name], lambda change: change.bent(low, high))


def curve_of(node: NodeProto, given: list[Curve]) -> Curve | None:
    """The node's output, if all of its inputs are curves over one tensor."""
    op, keys, first = node.op_type, attributes(node), given[0]
    numbers = [float(x.lift(0)) for x in given[1:] if not x.gate and not x.lift.degree()]
    if op in GATES and op != "Mish":
        return first.through(op)
    if op == "HardSigmoid" and not first.gate:
        return Curve(keys.get("alpha", 0.2) * first.lift + keys.get("beta", 0.5)).clipped(0, 1)
    if op == "Clip" and len(numbers) == 2:
        return first.clipped(*numbers)
    if op == "Div" and any(numbers):
        return first.times(Curve(ONE / numbers[0]))
    if op == "Pow" and numbers in ([2], [3]) and not first.gate:
        return first.times(Curve(first.lift ** int(numbers[0] - 1)))
    if op in ("Neg", "Sub") and (negative := given[-1].times(Curve(-ONE))):
        return negative if op == "Neg" else first.plus(negative)
    return first.plus(given[1]) if op == "Add" else first.times(given[1]) if op == "Mul" else None


class Operators:
    """`values` are the tensors of one pass. `sources` is as `graphs.dependence` gives it."""

    def __init__(self, graph: Graph, values: Tensors, sources: Mapping[str, bool]) -> None:
        self._graph, self._values, self._sources = graph, values, sources

    def step(self, node: NodeProto, output: str) -> Step | None:
        """None if there is no bound."""
        op, keys, first = node.op_type, attributes(node), node.input[0]
        if node.domain not in ("", "ai.onnx") or self._values[output].dtype.kind != "f":
            return None
        if (terms := self._terms(node)) is not None:
            names = list(dict.fromkeys(n for n in node.input if self._sources.get(n)))
            return Step(names, partial(self._linear, node, output, terms, names))
        if op in ("Max", "Min") and len(node.input) == 2:
            return self._extreme(node, output)
        if any(name in self._sources for name in node.input[1:]) or output != node.output[0]:
            return None
        if op in SLOPES:
            return bend(first, min(SLOPES[op](keys)), max(SLOPES[op](keys)))
        if op == "PRelu":
            slopes = self._spread(self._values[node.input[1]], output)
            return bend(first, slopes.clip(max=1), slopes.clip(min=1))
        if op == "Softmax":
            return Step([first], lambda change: change.bent(0, 0.5, elementwise=False))
        if op in ("LayerNormalization", "InstanceNormalization"):
            gains = self._values[node.input[1]]
            if op == "InstanceNormalization":
                gains = gains.reshape(-1, *[1] * (self._values[output].ndim - 2))
            scale = diagonal(self._spread(gains, output), self._values[output].size)
            if (epsilon := keys.get("epsilon", 1e-5)) > 0:  # steepest where all inputs are equal
                return Step([first], lambda x: x.bent(0, epsilon**-0.5, False).through(scale))
        return None

    def _terms(self, node: NodeProto) -> list[int] | None:
        """The inputs in which the node is linear, if all its others are constant."""
        op, keys, names = node.op_type, attributes(node), list(node.input)
        if keys.get("training_mode") or keys.get("reduction", b"add") not in (b"add", b"none"):
            return None
        if op in PRODUCTS:
            factors = names if op == "Einsum" else names[:2]
            varying = [i for i, name in enumerate(factors) if self._sources.get(name)]
            # If only the bias varies, the product drops out as any other term does.
            terms = [*(varying[:1] or range(len(factors))), *range(len(factors), len(names))]
        else:
            terms = list(range(len(names)) if op in SUMS else LINEAR.get(op, ()))
        others = (name for i, name in enumerate(names) if i not in terms)
        return None if any(name in self._sources for name in others) else terms

    def _linear(
        self, node: NodeProto, output: str, terms: list[int], names: list[str], *changes: Change
    ) -> Change:
        if (layer := self._graph.linear(node)) is not None:
            weights = layer[0].T.astype(np.float64)
            rows = self._values[names[0]].size // weights.shape[1]
            blocks = weights if rows == 1 else sparse.csr_array(sparse.block_diag([weights] * rows))
            return changes[0].through(blocks)
        matrices = (self._matrix(node, output, terms, name) for name in names)
        return reduce(Change.__add__, map(Change.through, changes, matrices))

    def _matrix(self, node: NodeProto, output: str, terms: list[int], name: str) -> Matrix:
        """ONNX Runtime runs the node on each unit vector, so no operator's meaning is restated."""
        alone, part = NodeProto(), self._graph.copy()
        alone.CopyFrom(node)
        alone.input[:] = [each and f"input/{i}" for i, each in enumerate(node.input)]
        part.nodes, part.weights = [alone], {}
        feeds = {
            alone.input[i]: np.zeros_like(self._values[each]) if i in terms else self._values[each]
            for i, each in enumerate(node.input)
            if each
        }
        session, like = part.start([output], feeds, str(part.path), "cpu", 1), self._values[name]
        fed = [alone.input[i] for i, each in enumerate(node.input) if each == name]

        def run(vector: NDArray[Any]) -> Any:
            probe = vector.reshape(like.shape).astype(like.dtype)
            return session.run(feeds | dict.fromkeys(fed, probe))[output]

        return matrix_of(run, like.size)

    def _extreme(self, node: NodeProto, output: str) -> Step:
        """The larger of two is the second, plus the positive part of their difference."""
        names = [name for name in node.input if self._sources.get(name)]

        def apply(*changes: Change) -> Change:
            places = (np.arange(self._values[n].size).reshape(self._values[n].shape) for n in names)
            spread = [
                x.take(self._spread(at, output)) for x, at in zip(changes, places, strict=True)
            ]
            second = spread[1] if len(spread) > 1 else Change(spread[0].size)
            return second + (spread[0] + second.bent(-1, -1)).bent(0, 1)

        return Step(names, apply)

    def _spread(self, values: NDArray[Any], output: str) -> NDArray[Any]:
        return np.broadcast_to(values, self._values[output].shape).ravel()


def number(values: NDArray[Any]) -> Curve | None:
    """A constant tensor as a curve, if it holds one number only."""
    if values.size and math.isfinite(first := float(values.flat[0])) and (values == first).all():
        return Curve(first * ONE)
    return None
