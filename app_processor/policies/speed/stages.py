"""Splitting a network by what each part depends on, so that each runs as seldom as it can."""

from pathlib import Path

from tickguard.app_processor.policies.network import Network, NetworkSpec
from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.app_processor.policies.speed.activations import FastMish
from tickguard.app_processor.policies.speed.conditioning import SeparateConditioning
from tickguard.app_processor.policies.speed.convolutions import RowsFirst
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.int8 import Int8Products


def staged_network(
    path: Path, spec: NetworkSpec, device: str, threads: int, *, int8: bool = False
) -> Network | None:
    """The network at `path`, rewritten; None if it cannot be analysed, or has nothing for int8.

    What depends on the time alone is computed here, for every step. What depends on the
    observation alone runs once a chunk. Only the rest runs at each step.
    """
    inputs = spec.example | spec.steps[0]
    graph = Graph(path, inputs)
    if graph.opaque:
        return None
    labels = dict.fromkeys(spec.example, "observation" if spec.sample else "sample")
    labels |= {name: "sample" if name == spec.sample else "time" for name in spec.steps[0]}
    if device == "cpu":
        graph.rewrite(RowsFirst(graph), spec.output)
        graph.rewrite(FastMish(graph), spec.output)
        graph.rewrite(SeparateConditioning(graph, labels), spec.output)

    sources = graph.sources(labels)
    precomputed = {
        name: label
        for name, (label, *others) in sources.items()
        if not others and label != "sample" and name != spec.output and name not in inputs
    }
    if int8:
        graph.rewrite(rule := Int8Products(graph, sources.keys() - precomputed), spec.output)
        if not rule.count:
            return None
    _, used = graph.leading_to([spec.output], precomputed)

    def start(label: str) -> Session | None:
        outputs = [name for name in precomputed if name in used and precomputed[name] == label]
        return graph.start(outputs, inputs, str(path), device, threads) if outputs else None

    def extend(feeds: Tensors, stage: Session | None) -> Tensors:
        return feeds | stage.run(feeds) if stage else feeds

    time_stage, encoder = start("time"), start("observation")
    steps = [extend(step, time_stage) for step in spec.steps]
    given = extend(spec.example, encoder) | steps[0]
    model = graph.start([spec.output], given, str(path), device, threads)
    return Network(model, NetworkSpec(spec.example, steps, spec.sample, spec.output), encoder)
