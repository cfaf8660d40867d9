"""A network with its buffers bound, so that a sampler's step only has to fill and run it."""

from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.protocol.arrays import Floats


@dataclass(frozen=True)
class Problem:
    """What a network is asked at each step of each chunk."""

    example: Tensors
    """An observation, as the model takes it."""
    steps: list[Tensors]
    """For each step, the other inputs. All share one array for the sample."""
    sample: str | None
    output: str


class Network:
    """Runs `observer` once a chunk, and `model` at each step."""

    def __init__(self, model: Session, problem: Problem, observer: Session | None = None) -> None:
        self.model, self.observer = model, observer
        self._sample = problem.steps[0][problem.sample] if problem.sample else None
        observed = self._observed(problem.example)
        self._held = {name: observed[name].copy() for name in model.inputs if name in observed}
        self._output = model.run(self._held | problem.steps[0])[problem.output].copy()
        results = {problem.output: self._output}
        self._passes = [model.bind(self._held | step, results) for step in problem.steps]

    def observe(self, feeds: Tensors) -> None:
        """Take the observation that the next passes are conditioned on."""
        observed = self._observed(feeds)
        for name, array in self._held.items():
            array[...] = observed[name]

    def __call__(self, sample: Floats, step: int) -> Floats:
        if self._sample is not None:
            self._sample[...] = sample
        self._passes[step]()
        return self._output.astype(np.float64)

    def _observed(self, feeds: Tensors) -> Tensors:
        return feeds | self.observer.run(feeds) if self.observer else feeds
