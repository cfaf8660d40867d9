"""Splitting a network by what each part depends on, so that each runs as seldom as it can."""

from pathlib import Path

from tickguard.app_processor.policies.network import Network, Problem
from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.app_processor.policies.speed.activations import FastMish
from tickguard.app_processor.policies.speed.conditioning import SeparateConditioning
from tickguard.app_processor.policies.speed.convolutions import RowsFirst
from tickguard.app_processor.policies.speed.graph import Graph
from tickguard.app_processor.policies.speed.int8 import Int8Products


def staged_network(
    path: Path, problem: Problem, device: str, threads: int, *, int8: bool = False
) -> Network | None:
    """The network at `path`, rewritten; None if it cannot be analysed, or has nothing for int8.

    What depends on the time alone is computed here, for every step. What depends on the
    observation alone runs once a chunk. Only the rest runs at each step.
    """
    inputs = problem.example | problem.steps[0]
    graph = Graph(path, inputs)
    if graph.opaque:
        return None
    labels = dict.fromkeys(problem.example, "observation" if problem.sample else "sample")
    labels |= {name: "sample" if name == problem.sample else "time" for name in problem.steps[0]}
    if device == "cpu":
        graph.rewrite(RowsFirst(graph), problem.output)
        graph.rewrite(FastMish(graph), problem.output)
        graph.rewrite(SeparateConditioning(graph, labels), problem.output)

    sources = graph.sources(labels)
    early = {
        name: label
        for name, (label, *others) in sources.items()
        if not others and label != "sample" and name != problem.output and name not in inputs
    }
    if int8:
        graph.rewrite(rule := Int8Products(graph, sources.keys() - early), problem.output)
        if not rule.count:
            return None
    _, used = graph.leading_to([problem.output], early)

    def start(label: str) -> Session | None:
        outputs = [name for name in early if name in used and early[name] == label]
        return graph.start(outputs, inputs, str(path), device, threads) if outputs else None

    def extend(feeds: Tensors, stage: Session | None) -> Tensors:
        return feeds | stage.run(feeds) if stage else feeds

    clock, observer = start("time"), start("observation")
    steps = [extend(step, clock) for step in problem.steps]
    given = extend(problem.example, observer) | steps[0]
    model = graph.start([problem.output], given, str(path), device, threads)
    return Network(model, Problem(problem.example, steps, problem.sample, problem.output), observer)
