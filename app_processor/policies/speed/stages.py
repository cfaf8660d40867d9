"""Splitting a network by what each part depends on, so that each runs as seldom as it can."""

from collections.abc import Sequence
from dataclasses import replace

from tickguard.app_processor.policies.network import Network, NetworkSpec
from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.app_processor.policies.speed.activations import FastMish
from tickguard.app_processor.policies.speed.conditioning import SeparateConditioning
from tickguard.app_processor.policies.speed.convolutions import RowsFirst
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.winograd import Winograd


class Stages:
    """A graph that is not opaque, rewritten in place and split.

    What depends on the time alone is computed here, for every step. What depends on the
    observation alone runs once a chunk. Only the rest runs at each step.
    """

    def __init__(self, graph: Graph, spec: NetworkSpec, device: str, threads: int) -> None:
        self.graph, self._device, self._threads = graph, device, threads
        inputs = spec.example | spec.steps[0]
        labels = dict.fromkeys(spec.example, "observation" if spec.sample else "sample")
        labels |= {name: "sample" if name == spec.sample else "time" for name in spec.steps[0]}
        if device == "cpu":
            for rule in (RowsFirst, Winograd, FastMish):
                graph.rewrite(rule(graph), spec.output)
            graph.rewrite(SeparateConditioning(graph, labels), spec.output)

        precomputed = {
            name: label
            for name, (label, *others) in graph.sources(labels).items()
            if not others and label != "sample" and name != spec.output and name not in inputs
        }
        _, used = graph.leading_to([spec.output], precomputed)

        def start(label: str) -> Session | None:
            outputs = [name for name in precomputed if name in used and precomputed[name] == label]
            return self.start(graph, outputs, inputs) if outputs else None

        def extend(feeds: Tensors, stage: Session | None) -> Tensors:
            return feeds | stage.run(feeds) if stage else feeds

        time_stage, self._encoder = start("time"), start("observation")
        self.spec = replace(spec, steps=[extend(step, time_stage) for step in spec.steps])
        self.given = extend(spec.example, self._encoder) | self.spec.steps[0]
        """What the first step is fed."""

    def network(self, graph: Graph | None = None) -> Network:
        """The stages, ready to run. The steps may be taken from a changed copy of the graph."""
        model = self.start(graph or self.graph, [self.spec.output], self.given)
        return Network(model, self.spec, self._encoder)

    def start(self, graph: Graph, outputs: Sequence[str], given: Tensors) -> Session:
        return graph.start(outputs, given, str(graph.path), self._device, self._threads)
