"""What the runtime asks of a policy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.forecasting.tubes.mixture import Outlook
from tickguard.protocol.arrays import Floats, Image


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What a policy sees. Positions are in the robot's joint order and units."""

    state: Floats
    """Measured positions, [history, joints], oldest first and spaced at the policy's rate."""
    time: float = 0.0
    """Seconds from the run's start to the newest row of `state`; for setpoints, to the call."""
    planned: Floats | None = None
    """The motion in flight on the rows of the chunk to come, as far as it reaches; None at rest."""
    delay_rows: int = 0
    """How many rows of the chunk to come are expected to pass before it can take over."""
    images: Mapping[str, Image] = field(default_factory=dict)
    """RGB frames by camera name, each [history, height, width, 3]."""
    task: str = ""
    """The instruction, for a policy that takes one."""
    tool: Floats | None = None
    """The tool's measured pose, 4 by 4 in the base's frame; None if the profile has no `tool`."""
    droop: Floats | None = None
    """Not public: what to add to the newest row of `state`, for a goal that holds it."""


class Policy(ABC):
    """Turns an observation into a chunk of joint positions. The governor trusts none of it."""

    rate_hz: float
    """Rows of a chunk in one second."""
    history: int = 1
    """Rows of `Observation.state` that it needs."""
    horizon: int | None = None
    """Rows of a chunk, where that is known before the first call."""
    cameras: tuple[str, ...] = ()
    """Names that it needs in `Observation.images`."""

    @abstractmethod
    def predict(self, observation: Observation) -> Floats:
        """Positions, [rows, joints]. Row `i` is due `i / rate_hz` seconds after the observation.

        One row, or [joints], is a setpoint: it is followed at once, and calls come at `rate_hz`.
        """

    def reset(self, seed: int) -> None:  # noqa: B027
        """Forget earlier calls and seed any noise. Called after warm-up, before each run."""

    def check_start(self, pose: Floats) -> None:  # noqa: B027
        """Raise `InputError` if the policy plainly does not fit a robot that stands at `pose`."""

    def close(self) -> None:  # noqa: B027
        """Release connections and other resources."""


class InspectedPolicy(Policy):
    """One of ours that shows more than its positions. A user's subclass keeps these names free."""

    features: Floats | None = None
    """What its encoder made of the latest observation, as one vector; None without an encoder."""
    outlook: Outlook | None = None
    """The tubes of its latest call, if it has any."""
    note: str = ""
    """Why its latest chunk falls short of the tool's goals; empty if it does not."""
    moves_tool: bool = False
    """Whether its rows come from inverse kinematics, so that the joints must keep in step."""
    way: Floats | None = None
    """For a single row of a slow tool action: the poses that lead to it, ending with that row."""
    velocity_joints: tuple[int, ...] = ()
    """Those whose rows are velocities summed from `commanded`, so that only their steps count."""

    def sample(self, observation: Observation, count: int) -> Floats:
        """Answers that heed no motion in flight, and leave no trace in later chunks.

        They are [count, rows, columns] in shares of each column's range, or empty if it has none.
        """
        return np.empty((count, 1, 0))


def stacked(draw: Callable[[], Floats], count: int) -> Floats:
    """So many answers, each cut to the shortest."""
    drawn = [draw() for _ in range(count)]
    rows = min(map(len, drawn))
    return np.array([each[:rows] for each in drawn])


def afresh(observation: Observation) -> Observation:
    """With only what the sensors give, as in a recording."""
    return replace(observation, planned=None, delay_rows=0, droop=None)


def velocity_joints(policy: Policy) -> tuple[int, ...]:
    return policy.velocity_joints if isinstance(policy, InspectedPolicy) else ()


def commanded(observation: Observation) -> Floats:
    """The command in flight: a better origin than the measurement, which lags and sags."""
    planned = observation.planned
    return holding(observation) if planned is None or not len(planned) else np.asarray(planned[0])


def holding(observation: Observation) -> Floats:
    """The goal that keeps the arm at the measured pose."""
    droop = observation.droop
    return np.asarray(observation.state[-1] + (0 if droop is None else droop))


class Internals(NamedTuple):
    """What an `InspectedPolicy` tells of its latest call."""

    features: Floats | None = None
    outlook: Outlook | None = None
    note: str = ""
    moves_tool: bool = False
    way: Floats | None = None


def internals(policy: Policy) -> Internals:
    if isinstance(policy, InspectedPolicy):
        return Internals(*(getattr(policy, name) for name in Internals._fields))
    return Internals()
