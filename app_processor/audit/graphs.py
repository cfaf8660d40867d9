"""Following a change of the state through an ONNX graph."""

from collections.abc import Collection, Mapping
from pathlib import Path

from onnx import AttributeProto, NodeProto

from tickguard.app_processor.audit.changes import Change, UnboundedError
from tickguard.app_processor.audit.curves import Curve, X
from tickguard.app_processor.audit.operators import Operators, Step, bend, curve_of, number
from tickguard.app_processor.policies.sessions import Tensors
from tickguard.app_processor.policies.speed.graph import OPAQUE, Graph


def follow(
    path: Path, feeds: Tensors, changes: Mapping[str, Change], outputs: Collection[str]
) -> dict[str, Change]:
    """The changes of those `outputs` that depend on the inputs in `changes`.

    They hold whatever the other inputs are: `feeds` only give the shapes. `UnboundedError` names
    every operator on the way that has no bound.
    """
    graph = Graph(path, feeds)
    graph.nodes, _ = graph.leading_to(outputs, ())
    # A subgraph reads tensors that its node does not list.
    if opaque := [node for node in graph.nodes if _is_opaque(node)]:
        raise UnboundedError(_names(opaque))
    sources = dependence(graph.nodes, {name: name in changes for name in feeds})
    nodes = [node for node in graph.nodes if any(sources.get(name) for name in node.output)]
    values = graph.weights | feeds
    if wanted := sorted({n for x in nodes for n in (*x.input, *x.output) if n} - values.keys()):
        values |= graph.start(wanted, feeds, str(path), "cpu", 1).run(feeds)

    operators, curves = Operators(graph, values, sources), _curves(nodes, values, sources)
    needed, steps, unbounded = set(outputs), [], []
    for node in reversed(nodes):
        for name in needed.intersection(node.output):
            step = _curve_step(name, curves[name]) or operators.step(node, name)
            if step is None:
                unbounded.append(node)
            else:
                steps.append((name, step))
            needed.update(node.input if step is None else step.inputs)
    if unbounded:
        raise UnboundedError(_names(unbounded[::-1]))

    found = dict(changes)
    while steps:
        name, step = steps.pop()
        found[name] = step.apply(*(found[each] for each in step.inputs))
        kept = {*outputs, *(each for _, later in steps for each in later.inputs)}
        found = {key: change for key, change in found.items() if key in kept}
    return {name: found[name] for name in outputs if name in found}


def dependence(nodes: list[NodeProto], inputs: Mapping[str, bool]) -> dict[str, bool]:
    """For each tensor that is not constant, whether it depends on an input that is marked true."""
    found = dict(inputs)
    for node in nodes:
        marks = [found[name] for name in node.input if name in found]
        if marks and node.op_type not in ("Shape", "Size"):
            found |= {name: any(marks) for name in node.output if name}
    return found


def _curves(
    nodes: list[NodeProto], values: Tensors, sources: Mapping[str, bool]
) -> dict[str, dict[str, Curve]]:
    """Each tensor as a curve over every tensor that it is one of, the earliest first."""
    curves = {name: {name: Curve(X)} for name, varies in sources.items() if varies}
    for node in nodes:
        names, output, found = [name for name in node.input if name], node.output[0], {}
        varying = [name for name in names if name in curves]
        fixed = {name: number(values[name]) for name in names if name not in sources}
        if node.domain or any(values[n].shape != values[output].shape for n in varying):
            continue
        for base in curves[varying[0]] if values[output].dtype.kind == "f" else ():
            given = [curves[n].get(base) if n in curves else fixed.get(n) for n in names]
            if all(given) and (curve := curve_of(node, [each for each in given if each])):
                found[base] = curve
        curves[output] = found | curves[output]
    return curves


def _curve_step(name: str, curves: Mapping[str, Curve]) -> Step | None:
    for base, curve in curves.items():
        if base != name and (slopes := curve.slopes()):
            return bend(base, *slopes)
    return None


def _is_opaque(node: NodeProto) -> bool:
    kinds = {attribute.type for attribute in node.attribute}
    return node.op_type.startswith(OPAQUE) or AttributeProto.GRAPH in kinds


def _names(nodes: list[NodeProto]) -> str:
    """Each kind of operator once, with the output of its first node."""
    firsts = {node.op_type: node.output[0] for node in reversed(nodes)}
    kinds = dict.fromkeys(node.op_type for node in nodes)
    return ", ".join(f"{kind} (at '{firsts[kind]}')" for kind in kinds)
