"""An ONNX graph in a form that is easy to rewrite: nodes in order, weights and shapes by name."""

import copy
import itertools
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from tickguard.app_processor.policies.sessions import CPU, Session, Tensors, session_options
from tickguard.protocol.errors import InputError

# Tensors of more numbers than this stay outside the protobuf, which is slow to copy them.
INLINE = 1024
# These draw random numbers, give shapes that depend on the data, or contain subgraphs.
OPAQUE = (
    *("Random", "Bernoulli", "Multinomial", "NonZero", "Compress", "Unique", "NonMax"),
    *("If", "Loop", "Scan", "Sequence", "SplitToSequence"),
)
ELEMENTWISE = frozenset(
    "Add Sub Mul Div Neg Relu LeakyRelu Elu Sigmoid Tanh Softplus Erf Gelu Mish".split()  # noqa: SIM905
)


def attributes(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def _declare(name: str, array: NDArray[Any]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
    )


class Graph:
    """The graph at `path`, for inputs of the shapes in `example` only."""

    def __init__(self, path: Path, example: Tensors) -> None:
        self.path = path
        model, self.weights = _read_model(path, example)
        model = onnx.shape_inference.infer_shapes(_fold_constants(model), data_prop=True)
        self._header = {"opset_imports": list(model.opset_import), "ir_version": model.ir_version}
        self._numbers = itertools.count()
        self.nodes: list[NodeProto] = list(model.graph.node)
        self.weights |= {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        self.shapes = {
            name: array.shape for name, array in self.weights.items() if array.dtype == np.float32
        }
        """The known shapes of the original float32 tensors. Rewrites touch no others."""
        for value in (*model.graph.input, *model.graph.value_info, *model.graph.output):
            tensor = value.type.tensor_type
            shape = tuple(dimension.dim_value for dimension in tensor.shape.dim)
            if (
                tensor.elem_type == onnx.TensorProto.FLOAT
                and tensor.HasField("shape")
                and all(shape)
            ):
                self.shapes[value.name] = shape

    @property
    def opaque(self) -> bool:
        """Whether a tensor may depend on more than the inputs that lead to it."""
        return any(node.op_type.startswith(OPAQUE) for node in self.nodes)

    def copy(self) -> "Graph":
        """A graph that can be rewritten apart from this one. The arrays are shared."""
        other = copy.copy(self)
        other.nodes, other.weights = list(self.nodes), dict(self.weights)
        return other

    def add(self, op: str, *inputs: str | NDArray[Any], out: str = "", **settings: Any) -> str:
        """Append a node and return its output's name. An array as input becomes a weight."""
        names = [self.constant(item) if isinstance(item, np.ndarray) else item for item in inputs]
        out = out or self.fresh_name()
        self.nodes.append(helper.make_node(op, names, [out], **settings))
        return out

    def constant(self, array: NDArray[Any]) -> str:
        name = self.fresh_name()
        self.weights[name] = array
        return name

    def reshape(self, name: str, shape: Sequence[int], out: str = "") -> str:
        return self.add("Reshape", name, np.array(shape, np.int64), out=out)

    def product(self, name: str, matrix: NDArray[Any], bias: NDArray[Any] | None) -> str:
        """`name @ matrix + bias`, for a `name` of two axes."""
        return (
            self.add("MatMul", name, matrix)
            if bias is None
            else self.add("Gemm", name, matrix, bias)
        )

    def linear(self, node: NodeProto) -> tuple[NDArray[Any], NDArray[Any] | None] | None:
        """`(matrix, bias)` if the node computes `input @ matrix + bias` of float32 weights."""
        settings = attributes(node)
        if node.op_type not in ("Gemm", "MatMul") or settings.get("transA"):
            return None
        names = [name for name in node.input[1:] if name]
        if {settings.get("alpha", 1), settings.get("beta", 1)} != {1} or not self.fixed(names):
            return None
        matrix, *bias = (self.weights[name] for name in names)
        if matrix.ndim != 2 or (
            bias and bias[0].shape != (matrix.shape[not settings.get("transB")],)
        ):
            return None
        return matrix.T if settings.get("transB") else matrix, bias[0] if bias else None

    def fixed(self, names: Collection[str]) -> bool:
        """Whether these are all float32 weights."""
        return all(
            name in self.weights and self.weights[name].dtype == np.float32 for name in names
        )

    def fresh_name(self) -> str:
        return f"tickguard/{next(self._numbers)}"

    def rewrite(self, rule: Callable[[NodeProto], bool], output: str) -> None:
        """Offer each node to `rule`, which may `add` nodes that give the same outputs and return
        True. Then drop whatever `output` no longer needs."""
        nodes, self.nodes = self.nodes, []
        for node in nodes:
            if node.domain or not rule(node):
                self.nodes.append(node)
        self.nodes, used = self.leading_to([output], ())
        self.weights = {name: array for name, array in self.weights.items() if name in used}

    def leading_to(
        self, outputs: Collection[str], given: Collection[str]
    ) -> tuple[list[NodeProto], set[str]]:
        """The nodes that compute `outputs` from `given`, and the names of all that they read."""
        nodes, used = [], set(outputs)
        for node in reversed(self.nodes):
            if any(name in used and name not in given for name in node.output):
                nodes.append(node)
                used.update(name for name in node.input if name)
        return nodes[::-1], used

    def sources(self, inputs: Mapping[str, str]) -> dict[str, frozenset[str]]:
        """For each tensor that is not constant, the labels of the `inputs` that it depends on."""
        found = {name: frozenset([label]) for name, label in inputs.items()}
        for node in self.nodes:
            if labels := frozenset().union(*(found.get(name, ()) for name in node.input)):
                found |= {name: labels for name in node.output if name}
        return found

    def start(
        self, outputs: Sequence[str], given: Tensors, source: str, device: str, threads: int
    ) -> Session:
        """A session of the part that computes `outputs` from tensors like those `given`."""
        nodes, used = self.leading_to(outputs, given)
        weights = {name: array for name, array in self.weights.items() if name in used}
        large = {n: np.ascontiguousarray(a) for n, a in weights.items() if _is_large(a)}
        part = helper.make_graph(
            nodes,
            "part",
            [_declare(name, array) for name, array in given.items() if name in used],
            [onnx.ValueInfoProto(name=name) for name in outputs],
            [
                _placeholder(name, array) if name in large else numpy_helper.from_array(array, name)
                for name, array in weights.items()
            ],
        )
        model = helper.make_model(part, **self._header).SerializeToString()
        return Session(model, source, device, threads, large)


def _is_large(array: NDArray[Any]) -> bool:
    return array.size > INLINE and array.dtype in (np.float32, np.float16, np.int8, np.uint8)


def _placeholder(name: str, array: NDArray[Any]) -> onnx.TensorProto:
    return onnx.TensorProto(
        name=name,
        dims=array.shape,
        data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key="location", value="memory")],
    )


def _read_model(path: Path, example: Tensors) -> tuple[onnx.ModelProto, Tensors]:
    """The model with fixed input shapes and its large weights as inputs; and those weights."""
    try:
        model = onnx.load(path, format="protobuf")
    except Exception as error:  # The errors of onnx and protobuf share no narrower base.
        raise InputError(f"{path}: onnx cannot read it: {error}") from None
    large, small = {}, []
    for tensor in model.graph.initializer:
        if _is_large(array := numpy_helper.to_array(tensor)):
            large[tensor.name] = array
        else:
            small.append(tensor)
    taken = {value.name for value in model.graph.input}
    inputs = {name: array for name, array in example.items() if name in taken} | large
    graph = helper.make_graph(
        model.graph.node,
        "skeleton",
        [_declare(name, array) for name, array in inputs.items()],
        [onnx.ValueInfoProto(name=value.name) for value in model.graph.output],
        small,
    )
    skeleton = helper.make_model(
        graph,
        opset_imports=model.opset_import,
        functions=model.functions,
        ir_version=max(model.ir_version, 7),
    )
    return skeleton, large


def _fold_constants(model: onnx.ModelProto) -> onnx.ModelProto:
    """Fold constants, merge repeated nodes and inline functions, with ONNX Runtime."""
    options = session_options()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder) / "folded.onnx")
        try:
            ort.InferenceSession(model.SerializeToString(), options, [CPU])
        except Exception as error:
            raise InputError(f"its shapes cannot be fixed: {error}") from None
        return onnx.load(options.optimized_model_filepath)
