"""int8 weights in place of float32: a large network's step is bound by memory bandwidth.

Weights and inputs are quantised by block, so an outlier coarsens only its own block. A few layers
cause most of the error all the same. They are found by trial, and stay in float32.
"""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from onnx import NodeProto

from tickguard.app_processor.policies.network import Network
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.stages import Stages
from tickguard.protocol.errors import InputError

BLOCK = 128  # numbers that share a scale
MIN_WEIGHTS = 1 << 15  # a smaller matrix costs more to quantise for than it saves
SHARES = (0.95, 0.9, 0.8, 0.7, 0.5)  # of the weights, tried in turn
SWITCHES = "tickguard/switches"


def check_support(device: str) -> None:
    """Without a kernel for it, ONNX Runtime expands the weights at each call, which is slow."""
    if device != "cpu":
        raise InputError("it is for the CPU only")
    if tuple(map(int, ort.__version__.split(".")[:2])) < (1, 23):
        raise InputError(f"it needs ONNX Runtime 1.23 or later, not {ort.__version__}")
    found = np.show_config(mode="dicts").get("SIMD Extensions", {})
    if not {"AVX2", "X86_V3", "ASIMDDP"} & {*found.get("baseline", ()), *found.get("found", ())}:
        raise InputError("it needs a CPU with AVX2 or Arm's dot product instructions")


def _large_products(stages: Stages) -> dict[str, int]:
    """The count of weights in each large product that runs at every step, by its output."""
    nodes, _ = stages.graph.leading_to([stages.spec.output], stages.given)
    layers = {node.output[0]: stages.graph.linear(node) for node in nodes if not node.domain}
    sizes = {name: layer[0].size for name, layer in layers.items() if layer}
    return {name: size for name, size in sizes.items() if size >= MIN_WEIGHTS}


def quantised_networks(stages: Stages) -> Iterator[Network]:
    """The network with ever fewer of its products in int8: those of least error for their size."""
    sizes = _large_products(stages)
    if not sizes:
        raise InputError("the graph has no large product to work on")
    rule = Int8Products(stages.graph, sizes)
    errors = _errors(stages, rule)
    order = sorted(sizes, key=lambda name: errors[name] / sizes[name])
    shares = np.cumsum([sizes[name] for name in order]) / sum(sizes.values())
    for last in dict.fromkeys(np.searchsorted(shares, SHARES)):
        yield stages.network(rule.applied(order[: last + 1], stages.spec.output))


def _errors(stages: Stages, rule: "Int8Products") -> dict[str, float]:
    """The squared error of one pass with each product alone in int8."""
    spec, names = stages.spec, list(rule.layers)
    feeds = stages.given | {SWITCHES: np.zeros(len(names), bool)}
    if spec.sample:
        noise = np.random.default_rng(0).standard_normal(feeds[spec.sample].shape)
        feeds[spec.sample] = noise.astype(feeds[spec.sample].dtype)
    session = stages.start(rule.applied(names, spec.output, switched=True), [spec.output], feeds)
    exact, *outputs = (
        session.run(feeds | {SWITCHES: switches})[spec.output].astype(np.float64)
        for switches in np.eye(len(names) + 1, len(names), -1, dtype=bool)
    )
    return {n: np.square(output - exact).sum() for n, output in zip(names, outputs, strict=True)}


class Int8Products:
    """The products of `graph` with these outputs, quantised once for any number of variants."""

    def __init__(self, graph: Graph, names: Collection[str]) -> None:
        self._graph = graph
        self.layers = {
            node.output[0]: (layer, _quantise(layer[0]))
            for node in graph.nodes
            if node.output[0] in names and (layer := graph.linear(node))
        }

    def applied(self, names: list[str], output: str, switched: bool = False) -> Graph:
        """A copy of the graph with those in int8; if `switched`, only while `SWITCHES` says so."""
        graph = self._graph.copy()

        def rule(node: NodeProto) -> bool:
            if (name := node.output[0]) not in names:
                return False
            (matrix, bias), blocks = self.layers[name]
            result = graph.add(
                "MatMulNBits",
                *(node.input[0], *blocks, *(() if bias is None else ("", "", bias))),
                out="" if switched else name,
                domain="com.microsoft",
                K=matrix.shape[0],
                N=matrix.shape[1],
                bits=8,
                block_size=BLOCK,
                accuracy_level=4,  # the inputs are int8 too
            )
            if switched:
                switch = graph.add("Gather", SWITCHES, np.array(names.index(name)))
                graph.add(
                    "Where", switch, result, graph.product(node.input[0], matrix, bias), out=name
                )
            return True

        graph.rewrite(rule, output)
        return graph


def _quantise(matrix: NDArray[Any]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """[columns, blocks, BLOCK] with zero at 128, and the scales, [columns, blocks]."""
    blocks = np.pad(matrix.T, [(0, 0), (0, -len(matrix) % BLOCK)]).reshape(
        matrix.shape[1], -1, BLOCK
    )
    scales = np.maximum(np.abs(blocks).max(axis=2), np.float32(1e-30)) / np.float32(127)
    return (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8), scales
