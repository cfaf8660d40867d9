"""A leader as a source of motion, for an operator who takes over from a policy."""

import queue
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tickguard._live.leaders import KeyboardLeader, Leader, open_leader
from tickguard.app_processor.cameras import Cameras, Moment
from tickguard.app_processor.policies import FunctionPolicy, Observation, Policy, load_policy
from tickguard.app_processor.runtime.control import Control
from tickguard.app_processor.runtime.sources import (
    MotionRequest,
    Observer,
    PolicySource,
    Proposal,
    Source,
    observe,
)
from tickguard.app_processor.runtime.supervisor import WarmSource
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.python_files import is_python, read_function, read_named
from tickguard.protocol.errors import InputError, TickguardError, describe_error
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

if TYPE_CHECKING:
    from tickguard._assembly import Setup

Leaders = str | Sequence[str] | Policy | Callable[[Observation], Any]
TakeOver = str | Callable[[Observation], object] | None
NOUN = "the leader"
DEVICE_HZ, FUNCTION_HZ = 100.0, 50.0
FADE = 0.25  # of a leader's travel: what it takes off its offset from the follower
PLAY = 0.01  # of a joint's range: a leader that trembles within it has not travelled


class Clutch:
    """Couples a follower to a leader that stands elsewhere, so that neither has to move first.

    The follower takes the leader's steps. Their offset fades only as the leader travels, or as it
    runs on while the follower is at the end of its range.
    """

    def __init__(self, profile: Profile, follower: Floats, leader: Floats) -> None:
        self._lower, self._upper = profile.lower, profile.upper
        self._play = PLAY * (profile.upper - profile.lower)
        self._offset, self._trail = follower - leader, leader

    def follow(self, leader: Floats) -> Floats:
        trail = np.clip(self._trail, leader - self._play, leader + self._play)
        left = np.abs(self._offset) - FADE * np.abs(trail - self._trail)
        room = np.where(self._offset > 0, self._upper - leader, leader - self._lower)
        self._trail = trail
        self._offset = np.sign(self._offset) * np.maximum(np.minimum(left, room), 0)
        return leader + self._offset


class LeaderSource(Source):
    """Reads a leader only while it has control, and follows it through a `Clutch`."""

    noun, keeps_time, setpoint_ms = NOUN, True, 1000 / DEVICE_HZ

    def __init__(self, leader: Leader, envelope: Envelope) -> None:
        self._leader, self._envelope = leader, envelope
        self._keys: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._rest: Floats | None = None  # of the follower, until the clutch has closed
        self._clutch: Clutch | None = None

    def warm_up(self, pose: Floats, seed: int) -> float:
        """So that a leader that does not work is found before it is needed."""
        self._read(Observation(state=pose[None]), pose, "")
        return 0.0

    def approach(self, pose: Floats) -> int:
        self._rest, self._keys = pose, queue.SimpleQueue()
        return 0

    def press(self, typed: str) -> None:
        self._keys.put(typed)

    def status(self) -> dict[str, Any]:
        return {"advice": self._leader.advice, "keys": isinstance(self._leader, KeyboardLeader)}

    def propose(self, request: MotionRequest) -> Proposal:
        state, keys, rest = request.states[-1], self._keys, self._rest
        measured, command = (
            self._envelope.to_units(state.joints(word)) for word in (wire.MEASURED, wire.COMMAND)
        )
        seen, *_ = observe(self._envelope, Cameras(), Moment(request.sensed, measured[None], 1), "")
        typed = "".join(keys.get() for _ in range(keys.qsize()))
        if rest is not None:
            self._leader.begin_again()
            self._clutch = Clutch(self._envelope.profile, rest, self._read(seen, rest, ""))
            self._rest = None if self._rest is rest else self._rest
        assert self._clutch
        goal = self._clutch.follow(self._read(seen, command, typed))
        return Proposal(goal[None], request.origin, self.setpoint_ms, request.sensed)

    def close(self) -> None:
        self._leader.close()

    def _read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        goal = np.asarray(self._leader.read(seen, command, typed), np.float64)
        if not np.isfinite(goal).all():
            raise TickguardError("its action holds NaN or infinity")
        return goal


def open_operator(
    setup: "Setup", envelope: Envelope, cameras: Cameras, observers: Sequence[Observer]
) -> WarmSource:
    """What the set-up's `leaders` name. A function sees what a policy sees."""
    leaders, files, options = setup.leaders, setup.leader_calibrations, setup.leader_options
    given: list[Any] = list(leaders) if isinstance(leaders, list | tuple) else [leaders]
    source: Source
    if all(isinstance(spec, str) and not is_python(spec) for spec in given):
        files = [files] if isinstance(files, str | Path) else files
        leader = open_leader(setup.robot, envelope.profile, given, files, options, DEVICE_HZ)
        source = LeaderSource(leader, envelope)
    elif len(given) > 1 or files or options:
        raise InputError("--leader: a function leads alone, with no calibration or option")
    else:
        found = read_named(given[0]) if is_python(given[0]) else given[0]
        if not isinstance(found, Policy):
            found = FunctionPolicy(read_function("--leader", found), FUNCTION_HZ)
        source = PolicySource(load_policy(found, envelope.profile), envelope, setup.task, cameras)
        source.noun, source.observers = NOUN, list(observers)
    try:
        latency_ms = source.warm_up(envelope.profile.home, setup.seed)
    except Exception as error:  # a driver may raise anything
        source.close()
        raise InputError(f"--leader: {describe_error(error)}") from None
    return WarmSource(source, 0.0 if setup.virtual_time else latency_ms)


def asking(take_over: TakeOver, control: Callable[[], Control | None]) -> Observer:
    """An observer of a source that asks the user's function who should have the arm."""
    wishes = read_function("--take-over", take_over)

    def ask(request: MotionRequest, observation: Observation, _: Floats) -> None:
        # A policy's own time stands still in a hold, and differs from the leader's.
        seconds = max(request.sensed - request.start_tick, 0) / 1000
        try:
            wanted = bool(wishes(replace(observation, time=seconds)))
        except Exception as error:
            raise TickguardError(f"take_over: {describe_error(error)}") from error
        if now := control():
            now.wish(wanted)

    return ask
