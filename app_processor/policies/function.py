"""Any Python callable as a policy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.manifest import MAX_HISTORY, MAX_RATE_HZ
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError


class FunctionPolicy(Policy):
    """Calls `fn(observation)` for positions, [rows, joints], in the robot's order and units."""

    def __init__(
        self, fn: Callable[[Observation], ArrayLike], /, rate_hz: float, *, history: int = 1
    ) -> None:
        if not callable(fn):
            raise InputError(f"fn: should be callable, not {type(fn).__name__}")
        if not 0 < rate_hz <= MAX_RATE_HZ:
            raise InputError(f"rate_hz: should be above 0 and at most {MAX_RATE_HZ}, not {rate_hz}")
        if history not in range(1, MAX_HISTORY + 1):
            raise InputError(f"history: should be 1 to {MAX_HISTORY} rows, not {history}")
        self._fn = fn
        self.rate_hz = float(rate_hz)
        self.history = int(history)

    def predict(self, observation: Observation) -> Floats:
        result = self._fn(observation)
        expected = f"the policy should return numbers shaped [rows, {observation.state.shape[1]}]"
        try:
            # A copy, since the function may reuse its buffer while the chunk is in flight.
            chunk = np.array(result, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{expected}: {error}") from None
        if chunk.shape[1:] != observation.state.shape[1:] or not len(chunk):
            found = "None" if result is None else list(chunk.shape)
            raise InputError(f"{expected}, not {found}")
        return chunk
