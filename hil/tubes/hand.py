"""A simulated hand that reaches onto the table in front of a Panda, stays, and draws back."""

import numpy as np

from tickguard.protocol.arrays import Floats

STEP_S, OBSERVED, PREDICTED = 0.15, 6, 12
REST = np.array([1.1, 0.0, 0.3])  # m, in the robot's frame
TARGETS = np.array([[0.45, -0.25, 0.3], [0.45, 0.0, 0.3], [0.45, 0.25, 0.3]])
JITTER_M = 0.002
RADIUS_M = 0.08
FASTEST = 1.4  # m/s; the fastest of 20,000 reaches comes to 1.31


def windows(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Histories [count, OBSERVED, 3] and futures [count, PREDICTED, 3], each from a new reach."""
    times = rng.uniform(-1.5, 5, (count, 1)) + STEP_S * np.arange(1 - OBSERVED, PREDICTED + 1)
    track = rng.normal(reaches(times, rng), JITTER_M)
    return track[:, :OBSERVED], track[:, OBSERVED:]


def reaches(times: Floats, rng: np.random.Generator) -> Floats:
    """A new reach for each row of `times`, which count from its start: [count, times, 3]."""
    count = len(times)
    travel, stay = rng.uniform(1.2, 1.8, (count, 1)), rng.uniform(1, 2.5, (count, 1))
    share = _minimum_jerk(times / travel) - _minimum_jerk((times - travel - stay) / travel)
    rest = rng.normal(REST, 0.04, (count, 3))[:, None]
    target = rng.normal(TARGETS[rng.integers(len(TARGETS), size=count)], 0.03)[:, None]
    return np.asarray(rest + share[..., None] * (target - rest))


def _minimum_jerk(progress: Floats) -> Floats:
    """The minimum-jerk profile, which people's reaches follow closely."""
    share = progress.clip(0, 1)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))
