"""What a source of motion is asked and answers, and a policy as one."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tickguard.app_processor.budget.pace import Pace, planned_ms
from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.cameras import Cameras, Moment, View
from tickguard.app_processor.forecasting.tubes.log import TubeLog
from tickguard.app_processor.motion.throttle import (
    HOLD_PERIOD,
    SLOWEST,
    PolicyClock,
    Throttle,
    coming_to_rest,
)
from tickguard.app_processor.motion.trajectory import Trajectory
from tickguard.app_processor.policies.base import (
    Observation,
    Policy,
    commanded,
    internals,
    velocity_joints,
)
from tickguard.app_processor.policies.process import ProcessPolicy
from tickguard.app_processor.policies.seams import steadied
from tickguard.app_processor.runtime.holds import Holds
from tickguard.app_processor.runtime.slowdowns import Slowdowns
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.child import Child
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.messages import State
from tickguard.protocol.robot.envelope import Envelope

MAX_ROWS = 10_000  # of one prediction
RATES_HZ = (0.1, 10_000.0)
WARM_UP_CALLS = 3
MORE_CALLS, MORE_MS = 6, 4000  # at the most, to advise on a policy that is close to its budget


@dataclass(frozen=True)
class MotionRequest:
    """What the host knows when it asks for motion. Times are governor ticks."""

    states: Sequence[State]  # the recent ones, oldest first
    current: Trajectory | None  # the chunk sent last; None at rest
    start_tick: int
    delay: float  # expected until the answer takes over
    clock_offset: float  # a host time in ms plus this is a tick, erring early
    previous: Sequence[Trajectory] = ()  # the chunks that were started last, newest first
    proposed: "Proposal | None" = None  # the whole of what `current` was cut from
    due: float | None = None  # when the answer is due, if it is expected to be a setpoint
    setpoint: Floats | None = None  # the one in flight, in joint units
    droop: Floats | None = None  # at the newest state, likewise

    @property
    def sensed(self) -> int:
        """When the newest positions were measured."""
        return self.states[-1].tick - self.states[-1].age(wire.SENSED)

    @property
    def origin(self) -> float:
        """When the answer's first row is due: at the measurement, or when a waiting arm sets off.

        Rows counted from before that would run ahead of the chunk that the arm sets off with.
        """
        if self.due is not None:
            return self.due
        if self.current is None:
            return self.sensed
        restart = self.sensed if self.previous else self.current.first + self.current.period
        return max(self.sensed, self.start_tick, restart)


@dataclass(frozen=True)
class Proposal:
    """Positions in joint units, row `i` due at tick `first + i * period`. Nothing is checked.

    A single row is a setpoint.
    """

    positions: Floats
    first: float
    period: float
    evidence: int
    stale_camera: str = ""  # text naming the camera that makes the evidence older than `first`
    moves_tool: bool = False  # so that the joints that carry the tool must keep in step
    velocity_joints: tuple[int, ...] = ()  # they are to take its steps, from wherever they are
    before: Floats | None = None  # the pose from which a setpoint takes its step
    way: Floats | None = None  # setpoints that lead to a single row, and end with it

    @property
    def velocities(self) -> dict[int, float]:
        """Those that a setpoint stands for, by joint, in units a tick."""
        if (before := self.before) is None:
            return {}
        return {j: (self.positions[0, j] - before[j]) / self.period for j in self.velocity_joints}


Observer = Callable[[MotionRequest, Observation, Floats], None]


class Health(NamedTuple):
    error: str = ""  # why its latest call failed, where a supervisor should know
    dead: bool = False  # so that it has to be loaded again
    child: Child | None = None  # the process that it runs in


HEALTHY = Health()


class Source(ABC):
    """Proposes motion. `propose` runs off the control thread, and may be slow or fail."""

    noun = "the policy"
    keeps_time = False
    """Whether its rows stay due when they were, even if the arm has had to stop."""
    setpoint_ms: float | None = None
    """How often to ask, while it answers with setpoints."""
    creeps = False
    """Whether an arm that holds goes slowly to its setpoints, until it is near them."""
    instant = False
    """Whether `propose` returns at once, so that the control thread may call it."""
    memory = 0.0
    """Ticks of past STATE messages that it needs."""
    duration: float | None = None
    """Ticks from its first row to its last, if it ends."""
    cameras = Cameras()
    task = ""
    failure = ""
    """Why it can give no more motion; empty while it can."""

    @abstractmethod
    def propose(self, request: MotionRequest) -> Proposal: ...

    def has_news(self) -> bool:
        """Whether it is worth asking now."""
        return True

    def warm_up(self, pose: Floats, seed: int) -> float:
        """Get the slow first calls done before arming. Return the ms that a call takes."""
        return 0.0

    def shortfall(self, latency_ms: float | None = None) -> str:
        """After warm-up: what unbroken motion lacks, with calls as measured or of `latency_ms`."""
        return ""

    def check_start(self, pose: Floats) -> None:  # noqa: B027
        """Raise `InputError` if it must not start on a robot that stands at `pose`."""

    def approach(self, pose: Floats) -> int:
        """Ticks that it needs before its first row, from the command `pose` of an arming."""
        return 0

    def reset(self, seed: int) -> None:  # noqa: B027
        """Forget an earlier arming. This must not wait."""

    def press(self, typed: str) -> None:  # noqa: B027
        """Take keys that a person has typed."""

    def health(self) -> Health:
        return Health(self.failure, dead=True) if self.failure else HEALTHY

    def close(self) -> None:  # noqa: B027
        """End any process behind it."""

    def status(self) -> dict[str, Any]:
        """What it adds to a daemon's status."""
        return {}

    def outcome(self) -> dict[str, Any]:
        """What it adds to a run's summary."""
        return {}

    def has_arrived(self, command: Floats) -> bool:
        """After `duration`: whether the arm has caught up with the last row."""
        return True


class PolicySource(Source):
    """Shows a policy the measured joints and the cameras, at its own rate."""

    def __init__(
        self,
        policy: Policy,
        envelope: Envelope,
        task: str = "",
        cameras: Cameras | None = None,
        tubes: TubeLog | None = None,
    ) -> None:
        if not RATES_HZ[0] <= policy.rate_hz <= RATES_HZ[1]:
            raise InputError(
                f"policy: rate_hz must be {RATES_HZ[0]:g} to {RATES_HZ[1]:g}, not {policy.rate_hz}"
            )
        self.policy, self.envelope, self.task = policy, envelope, task
        self.steadied = steadied(policy, envelope.profile)
        self.cameras = cameras or Cameras()
        self.cameras.require(policy.cameras)
        self.period = 1000 / policy.rate_hz
        """Ticks between rows, as the throttle last had them."""
        self.memory = self.period * (1 + (policy.history - 1) / SLOWEST)
        self.throttle = Throttle()
        self.holds = Holds(self.throttle)
        self.observers: list[Observer] = []
        """Shown each prediction in flight, on the worker's thread. The chunk waits for them."""
        self.tubes = tubes or TubeLog()
        self.slowdowns = Slowdowns()
        self._clock = PolicyClock()
        self.rows = 0
        """In the latest prediction."""
        self._calls_ms: list[float] = []
        self._held: Floats | None = None  # the setpoint of a hold

    @property
    def pace(self) -> Pace:
        return Pace(self.envelope, self.policy.rate_hz, self.rows, self.cameras.age_ms)

    def warm_up(self, pose: Floats, seed: int) -> float:
        calls = [self.rehearse(pose) for _ in range(WARM_UP_CALLS)][1:]
        if calls[0] > 2 * calls[1]:  # some runtimes compile on the second call too
            del calls[0]
        for _ in range(MORE_CALLS):
            if not ASK_EVERY_MS < sum(calls) < MORE_MS or self.pace.fits(2 * max(calls)):
                break
            calls.append(self.rehearse(pose))
        self._calls_ms = calls
        self.policy.reset(seed)
        return max(calls)

    def rehearse(self, pose: Floats, *, moving: bool = False) -> float:
        """The ms that one call takes before arming, with the cameras' real frames."""
        began = time.perf_counter()
        state = np.tile(pose, (self.policy.history, 1))
        try:
            moment = Moment(0, state, self.period)
            observation, _, _ = observe(self.envelope, self.cameras, moment, self.task)
            if moving:
                observation = replace(
                    observation, planned=np.tile(pose, (self.rows, 1)), delay_rows=1
                )
            self._predict(observation)
            self.holds.judge(observation, True)
        except TickguardError as error:
            raise InputError(str(error)) from error
        except Exception as error:
            raise InputError(f"policy: its first calls failed: {error!r}") from error
        return (time.perf_counter() - began) * 1000

    def shortfall(self, latency_ms: float | None = None) -> str:
        if latency_ms is not None:
            return self.pace.shortfall(latency_ms)
        return self.pace.shortfall(max(self._calls_ms), planned_ms(self._calls_ms))

    def check_start(self, pose: Floats) -> None:
        self.policy.check_start(pose)

    def reset(self, seed: int) -> None:
        self.steadied.reset(seed)
        self.holds.clear()

    def health(self) -> Health:
        if not isinstance(policy := self.policy, ProcessPolicy):
            return super().health()
        failure = policy.failure
        return Health(failure or policy.error, bool(failure), policy.child)

    def close(self) -> None:
        """A policy in this process is its caller's to close."""
        if isinstance(self.policy, ProcessPolicy):
            self.policy.close()

    def status(self) -> dict[str, Any]:
        doubt = self.holds.doubt
        return {"hold": doubt and doubt._asdict(), "hold_file": self.holds.file}

    def outcome(self) -> dict[str, Any]:
        return self.tubes.outcome() | self.slowdowns.outcome()

    def propose(self, request: MotionRequest) -> Proposal:
        speed = self.throttle.speed
        self.period = 1000 / self.policy.rate_hz / (speed or 1.0)
        sensed, state = request.sensed, self._history(request)
        moment = Moment(sensed, state, self.period, request.start_tick, request.clock_offset)
        seen, evidence, stale_camera = observe(self.envelope, self.cameras, moment, self.task)
        origin = request.origin
        delay = max(request.delay - (origin - sensed), 0)
        observation = replace(
            seen,
            time=self._clock.read(round(origin), request.start_tick, speed),
            # Shown an arm at rest, a policy carries nothing of a held chunk into its next.
            planned=None if self.holds.is_doubted else self._planned(request),
            droop=request.droop,
            delay_rows=0 if request.current is None else math.ceil(delay / self.period),
        )
        positions, period = self._predict(observation), self.period
        if outlook := internals(self.policy).outlook:
            self.throttle.limit("tubes", outlook.speed)
            if outlook.speed == 1:
                self.throttle.release("tubes")
            self.tubes.add(observation.time, outlook)
        self.holds.see(observation, sensed)
        self.slowdowns.see(internals(self.policy).note, sensed)
        for observer in self.observers:
            observer(request, observation, positions)
        joints: tuple[int, ...] = ()  # a hold is positions, whatever the policy gives
        if speed and self.throttle.speed:
            self._held, joints = None, velocity_joints(self.policy)
        elif len(positions) > 1:
            positions, origin, period = self._hold(request), sensed, HOLD_PERIOD
        else:
            if self._held is None or request.setpoint is None:
                self._held = self._in_reach(request)
            positions = self._held
        *_, moves_tool, way = internals(self.policy)
        if way is not None and not np.array_equal(way[-1:], positions):
            way = None  # a hold or a seam has changed the row
        before = commanded(observation)
        return Proposal(
            positions, origin, period, evidence, stale_camera, moves_tool, joints, before, way
        )

    def _hold(self, request: MotionRequest) -> Floats:
        current = request.current or Trajectory.at_rest(request.states[-1].joints(wire.COMMAND))
        takeover = request.sensed + request.delay
        counts = coming_to_rest(self.envelope, current, request.sensed, takeover)
        return self.envelope.to_units(counts)

    def _in_reach(self, request: MotionRequest) -> Floats:
        """The setpoint in flight as a row, or as far toward it as the arm can soon be."""
        envelope = self.envelope
        command = envelope.to_units(request.states[-1].joints(wire.COMMAND))
        ticks = envelope.profile.link.state_ms + envelope.window + self.period
        reach = (
            np.array([joint.velocity for joint in envelope.joints]) * envelope.count_size * ticks
        )
        goal = command if request.setpoint is None else request.setpoint
        return np.clip(goal, command - reach, command + reach)[None]

    def _predict(self, observation: Observation) -> Floats:
        positions = np.array(self.steadied.predict(observation), np.float64)
        joints = len(self.envelope.joints)
        if positions.shape == (joints,):
            positions = positions[None]
        if positions.shape[1:] != (joints,) or not 1 <= len(positions) <= MAX_ROWS:
            raise InputError(
                f"policy: it returned an array of shape {list(positions.shape)}, where "
                f"{self.envelope.profile.name} needs [1 to {MAX_ROWS} rows, {joints} joints]"
            )
        self.rows = len(positions)
        self.setpoint_ms = self.period if self.rows == 1 else None
        return positions

    def _history(self, request: MotionRequest) -> Floats:
        """Spaced at the policy's rate. Before the oldest message, that one is repeated."""
        span = self.period * self.policy.history / self.envelope.profile.link.state_ms
        states = request.states[-math.ceil(span) - 2 :]
        ticks = [state.tick - state.age(wire.SENSED) for state in states]
        measured = np.array([state.joints(wire.MEASURED) for state in states])
        wanted = request.sensed - self.period * np.arange(self.policy.history)[::-1]
        counts = np.column_stack([np.interp(wanted, ticks, joint) for joint in measured.T])
        return self.envelope.to_units(counts)

    def _planned(self, request: MotionRequest) -> Floats | None:
        current, proposed = request.current, request.proposed
        if request.setpoint is not None:
            return self._in_reach(request)
        if current is None or current.last < request.sensed:
            return None
        ticks = np.arange(request.origin, current.last + 1e-3, self.period)
        counts = current.positions(ticks)
        for newer, older in pairwise([current, *request.previous]):
            counts[ticks < newer.first] = older.positions(ticks[ticks < newer.first])
        planned = self.envelope.to_units(counts)
        if proposed is None:
            return planned
        # A chunk ends with its lease, but it is the later rows that show which route was chosen.
        due = proposed.first + proposed.period * np.arange(len(proposed.positions))
        later = np.arange(ticks[-1] + self.period, due[-1] + 1e-3, self.period)
        sequel = np.column_stack([np.interp(later, due, joint) for joint in proposed.positions.T])
        for joint in proposed.velocity_joints:
            missed = planned[-1, joint] - np.interp(ticks[-1], due, proposed.positions[:, joint])
            sequel[:, joint] += missed
        return np.concatenate([planned, sequel])


def observe(
    envelope: Envelope, cameras: Cameras, moment: Moment, task: str
) -> tuple[Observation, int, str]:
    """What is seen at a moment, the tick of its evidence, and words on a camera that is behind."""
    views, seconds = cameras.look(moment), (moment.tick - moment.start_tick) / 1000
    images = {name: view.frames for name, view in views.items()}
    tool = envelope.tool_pose(moment.poses[-1])
    seen = Observation(state=moment.poses, time=seconds, images=images, task=task, tool=tool)
    return seen, *_evidence(moment.tick, views)


def _evidence(sensed: int, views: dict[str, View]) -> tuple[int, str]:
    """The oldest of the sensors' newest samples, and words on it if it is a camera's."""
    name = min(views, key=lambda name: views[name].tick, default=None)
    if name is None or views[name].tick >= sensed:
        return sensed, ""
    view = views[name]
    cause = f" ({view.trouble})" if view.trouble else ""
    return view.tick, f"camera '{name}' has had no new frame for {sensed - view.tick} ms{cause}"
