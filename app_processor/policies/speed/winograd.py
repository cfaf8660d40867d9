"""3 by 3 convolutions of images by Winograd's F(4x4, 3x3), with a quarter of the multiplications.

Each tile of 6 by 6 pixels is transformed, multiplied by the transformed kernel at each of its 36
points, and transformed back to 4 by 4 outputs (Lavin and Gray, 2016). With pixels as rows and
channels as columns, all three are matrix products.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from tickguard.app_processor.policies.speed.graph import ELEMENTWISE, Graph, attributes

# With fewer channels the transforms cost what they save. With fewer tiles, the larger weights do.
MIN_CHANNELS, MIN_TILES = 128, 16
STRIP = 96  # tiles that go through all three products together, so that they stay in the cache
TILE, WINDOW = 4, 6
POINTS = WINDOW**2
PLAIN = {"group": 1, "strides": [1, 1], "dilations": [1, 1], "auto_pad": b"NOTSET"}


def _evaluation(terms: int) -> NDArray[np.float64]:
    """From a polynomial's coefficients to its values at five points and at infinity."""
    return np.vstack([np.vander([0, 1, -1, 2, -0.5], terms, increasing=True), np.eye(terms)[-1]])


INPUT, KERNEL, OUTPUT = (
    np.kron(matrix, matrix).astype(np.float32)
    for matrix in (np.linalg.inv(_evaluation(WINDOW)).T, _evaluation(3), _evaluation(TILE).T)
)


class Winograd:
    """A rule for `Graph.rewrite`. Results stay in tile order from one layer to the next, and are
    also kept in ONNX's layout, for any node that needs them so."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tiled: dict[str, str] = {}
        self._kernels: dict[tuple[str, bool], list[str]] = {}  # cameras may share a backbone

    def __call__(self, node: NodeProto) -> bool:
        graph, shape = self._graph, self._graph.shapes.get(node.output[0], ())
        if len(shape) != 4 or not all(name in graph.shapes for name in node.input):
            return False
        if node.op_type == "Conv" and self._is_worthwhile(node):
            result = self._convolve(node)
        elif (
            node.op_type in ELEMENTWISE
            and any(name in self._tiled for name in node.input)
            and all(graph.shapes[n] in (shape, (1, shape[1], 1, 1)) for n in node.input)
        ):
            terms = [
                self._tile(name) if graph.shapes[name] == shape else graph.reshape(name, (-1,))
                for name in node.input
            ]
            result = graph.add(node.op_type, *terms, **attributes(node))
        else:
            return False
        self._tiled[node.output[0]] = result
        pixels = graph.add("Gather", result, _rows(shape))
        graph.add("Transpose", pixels, perm=(0, 3, 1, 2), out=node.output[0])
        return True

    def _is_worthwhile(self, node: NodeProto) -> bool:
        settings, shapes = attributes(node), self._graph.shapes
        return (
            self._graph.fixed(node.input[1:])
            and shapes[node.input[1]][2:] == (3, 3)
            and min(shapes[node.input[1]][:2]) >= MIN_CHANNELS
            and settings.get("pads") == [1, 1, 1, 1]
            and all(settings.get(key, value) == value for key, value in PLAIN.items())
            and len(_order(shapes[node.input[0]])) >= MIN_TILES * TILE**2
        )

    def _tile(self, name: str) -> str:
        """[pixels in tile order, channels]. Rows beyond the image's edge are never read."""
        if name not in self._tiled:
            graph, shape = self._graph, self._graph.shapes[name]
            pixels = graph.reshape(graph.add("Transpose", name, perm=(0, 2, 3, 1)), (-1, shape[1]))
            self._tiled[name] = graph.add("Gather", pixels, _order(shape))
        return self._tiled[name]

    def _convolve(self, node: NodeProto) -> str:
        graph, (image, kernel, *bias) = self._graph, node.input
        shape, (outputs, inputs, _, _) = graph.shapes[image], graph.shapes[kernel]
        strips, rows = _strips(shape, WINDOW), np.append(_rows(shape), -1)
        batched = len(strips) > 1
        if (kernel, batched) not in self._kernels:
            taps = graph.weights[kernel].transpose(2, 3, 1, 0).reshape(9, -1)
            matrices = (KERNEL @ taps).reshape(POINTS, inputs, outputs)
            self._kernels[kernel, batched] = [
                *map(graph.constant, [matrices] if batched else matrices)
            ]
        # Index -1 is the row of zeros, for the padding.
        padded = graph.add("Concat", self._tile(image), np.zeros((1, inputs), np.float32), axis=0)
        results = []
        for strip in strips:
            windows = graph.reshape(graph.add("Gather", padded, rows[strip]), (POINTS, -1))
            points = graph.reshape(graph.add("MatMul", INPUT, windows), (POINTS, -1, inputs))
            products = self._multiply(points, self._kernels[kernel, batched])
            tiles = graph.add("MatMul", OUTPUT, graph.reshape(products, (POINTS, -1)))
            results.append(graph.reshape(tiles, (-1, outputs)))
        result = graph.add("Concat", *results, axis=0) if batched else results[0]
        return graph.add("Add", result, *bias) if bias else result

    def _multiply(self, points: str, matrices: list[str]) -> str:
        """A batched product copies nothing, but packs its weights at every call. Separate ones
        pack them at load, which is faster where there are few tiles."""
        add = self._graph.add
        if len(matrices) == 1:
            return add("MatMul", points, *matrices)
        products = (
            add("MatMul", add("Gather", points, np.array(point)), matrix)
            for point, matrix in enumerate(matrices)
        )
        return add("Concat", *products, axis=0)


def _strips(shape: tuple[int, ...], side: int) -> list[NDArray[Any]]:
    """Each [side * side, tiles]: the pixel under each point of each tile's window; -1 outside."""
    batch, _, height, width = shape
    pixels, margin = np.arange(batch * height * width).reshape(batch, height, width), side - TILE
    pads = [(0, 0), *((margin // 2, margin // 2 + -size % TILE) for size in (height, width))]
    padded = np.pad(pixels, pads, constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (1, side, side))
    tiles = windows[:, ::TILE, ::TILE].reshape(-1, side * side).T
    return np.array_split(tiles, max(tiles.shape[1] // STRIP, 1), axis=1)


def _order(shape: tuple[int, ...]) -> NDArray[Any]:
    """The pixel in each row of tile order; -1 beyond the image's edge."""
    return np.concatenate(_strips(shape, TILE), axis=None)


def _rows(shape: tuple[int, ...]) -> NDArray[Any]:
    """[batch, height, width]: each pixel's row in tile order."""
    order = _order(shape)
    return np.argsort(order)[np.count_nonzero(order < 0) :].reshape(shape[0], *shape[2:])
