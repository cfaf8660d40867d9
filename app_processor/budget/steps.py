"""Which counts of sampling steps give the motion that a policy gives at its own count."""

import warnings
from functools import cache

import numpy as np

from tickguard.app_processor.policies.onnx_policy import OnnxPolicy

TOLERANCE = 0.03  # of a joint's range, for the worst action of the median chunk


def checked_steps(policy: OnnxPolicy, most: int) -> int:
    """A count up to `most` that keeps the motion, or 0. Warn if the count in use does not."""
    trials = cache(policy.trials_at)

    def error(count: int) -> float:
        if count in (policy.own_steps, policy.step_limit):
            return 0.0
        # The median, since where a policy has two routes a small difference may choose the other.
        return float(np.median(np.abs(trials(count) - trials(policy.own_steps)).max(axis=(1, 2))))

    if not (in_use := error(policy.steps)) <= TOLERANCE:
        warnings.warn(
            f"--steps {policy.steps} moves actions by {in_use:.0%} of a joint's range from those "
            f"of the policy's own {policy.own_steps} steps",
            stacklevel=2,
        )
    # A count that divides a diffusion's timesteps is more exact than those just above it.
    even = max((n for n in range(1, most + 1) if policy.step_limit % n == 0), default=0)
    counts = sorted({most, even, policy.steps, policy.own_steps}, reverse=True)
    return next((count for count in counts if 0 < count <= most and error(count) <= TOLERANCE), 0)
