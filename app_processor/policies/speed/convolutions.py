"""Convolutions over a short horizon as matrix products.

A U-Net's inner layers are a few rows long and hundreds of channels wide. ONNX lays them out as
[1, channels, rows], which leaves most lanes of a vector register empty. As [rows, channels], a
convolution is one product with weights that are packed once, and a bias or a scale is a vector.
"""

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from tickguard.app_processor.policies.speed.graph import ELEMENTWISE, Graph, attributes

MAX_ROWS = 64


class RowsFirst:
    """A rule for `Graph.rewrite`. Each tensor that it transposes is also kept in ONNX's
    layout, for any node that needs it so."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._transposed: dict[str, str] = {}
        self._layers: set[tuple[int, ...]] = set()

    def __call__(self, node: NodeProto) -> bool:
        graph = self._graph
        if not all(name in graph.shapes for name in (*node.input, *node.output) if name):
            return False
        shape = graph.shapes[node.output[0]]
        if len(shape) != 3 or shape[0] != 1 or shape[2] > MAX_ROWS:
            return False
        if node.op_type in ("Conv", "ConvTranspose") and self._is_plain(node):
            result = self._convolve(node)
            self._layers.add(shape)
        elif node.op_type in ELEMENTWISE and shape in self._layers:
            result = graph.add(node.op_type, *map(self._transpose, node.input), **attributes(node))
        elif node.op_type == "Concat" and attributes(node)["axis"] in (1, -2):
            if not any(name in self._transposed for name in node.input):
                return False
            result = graph.add("Concat", *map(self._transpose, node.input), axis=1)
        else:
            return False
        self._transposed[node.output[0]] = result
        graph.reshape(graph.add("Transpose", result, perm=(1, 0)), shape, out=node.output[0])
        return True

    def _transpose(self, name: str) -> str:
        """A tensor that broadcasts to [1, channels, rows], as [rows, channels]."""
        if name not in self._transposed:
            graph = self._graph
            channels, rows = (1, 1, *graph.shapes[name])[-2:]
            if name in graph.weights:
                result = graph.add("Identity", graph.weights[name].reshape(channels, rows).T)
            elif 1 in (channels, rows):
                result = graph.reshape(name, (rows, channels))
            else:
                result = graph.add("Transpose", graph.reshape(name, (channels, rows)), perm=(1, 0))
            self._transposed[name] = result
        return self._transposed[name]

    def _is_plain(self, node: NodeProto) -> bool:
        settings = attributes(node)
        return (
            self._graph.fixed([name for name in node.input[1:] if name])
            and self._graph.shapes[node.input[0]][2] <= MAX_ROWS
            and settings.get("group", 1) == 1
            and settings.get("auto_pad", b"NOTSET") == b"NOTSET"
            and "output_shape" not in settings
        )

    def _convolve(self, node: NodeProto) -> str:
        graph = self._graph
        kernel, *biases = (graph.weights[name] for name in node.input[1:] if name)
        bias = biases[0] if biases else None
        _, inputs, rows_in = graph.shapes[node.input[0]]
        _, outputs, rows_out = graph.shapes[node.output[0]]
        signal, taps = self._transpose(node.input[0]), kernel.shape[2]
        if node.op_type == "Conv":
            windows = _windows(node, rows_out, rows_in, taps)
            if not np.array_equal(windows, np.eye(rows_in)) or taps > 1:
                signal = graph.reshape(graph.add("MatMul", windows, signal), (rows_out, -1))
            return graph.product(signal, kernel.transpose(2, 1, 0).reshape(-1, outputs), bias)
        spread = graph.product(signal, kernel.transpose(0, 2, 1).reshape(inputs, -1), None)
        windows = _windows(node, rows_in, rows_out, taps).T
        summed = graph.add("MatMul", windows, graph.reshape(spread, (-1, outputs)))
        return summed if bias is None else graph.add("Add", summed, bias)


def _windows(node: NodeProto, count: int, rows: int, taps: int) -> NDArray[np.float32]:
    """[count * taps, rows]: a one at the row under each tap of each window, padding aside."""
    settings = attributes(node)
    stride, dilation = settings.get("strides", [1])[0], settings.get("dilations", [1])[0]
    under = np.add.outer(np.arange(count) * stride, np.arange(taps) * dilation)
    under -= settings.get("pads", [0])[0]
    return np.array(under.reshape(-1, 1) == np.arange(rows), dtype=np.float32)
