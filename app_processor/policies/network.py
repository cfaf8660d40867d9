"""A network with its buffers bound, so that a sampler's step only has to fill and run it."""

from dataclasses import dataclass

import numpy as np

from tickguard.app_processor.policies.sessions import Session, Tensors
from tickguard.protocol.arrays import Floats


@dataclass(frozen=True)
class NetworkSpec:
    """The inputs and the output of a network, for each sampling step."""

    example: Tensors
    """An example observation, as the model's input tensors."""
    steps: list[Tensors]
    """For each step, the other inputs. All share one array for the sample."""
    sample: str | None
    """The name of the noisy sample's input; None for a direct network."""
    output: str


class Network:
    """Runs `encoder` once a chunk, and `model` at each step."""

    def __init__(self, model: Session, spec: NetworkSpec, encoder: Session | None = None) -> None:
        self.model, self.encoder = model, encoder
        self._sample = spec.steps[0][spec.sample] if spec.sample else None
        encoded = self._encode(spec.example)
        self._condition = {name: encoded[name].copy() for name in model.inputs if name in encoded}
        self._output = model.run(self._condition | spec.steps[0])[spec.output].copy()
        results = {spec.output: self._output}
        self._passes = [model.bind(self._condition | step, results) for step in spec.steps]

    def observe(self, feeds: Tensors) -> None:
        """Take the observation that the next passes are conditioned on."""
        encoded = self._encode(feeds)
        for name, array in self._condition.items():
            array[...] = encoded[name]

    def __call__(self, sample: Floats, step: int) -> Floats:
        if self._sample is not None:
            self._sample[...] = sample
        self._passes[step]()
        return self._output.astype(np.float64)

    def _encode(self, feeds: Tensors) -> Tensors:
        return feeds | self.encoder.run(feeds) if self.encoder else feeds
