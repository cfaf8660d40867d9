"""What an arm can follow: a leader arm on a servo bus, or the keyboard."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tickguard.app_processor.policies import Observation
from tickguard.app_processor.runtime.keyboard import ESCAPES
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError, suggest
from tickguard.protocol.robot.drives import BUSES, DriveTable
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import read_wiring
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.ports.linux.arm import ArmGovernor

READ_TICKS = 50  # for every servo of a leader to answer
JOG_SHARE = 0.15  # of the velocity limits, while a key is held
PRESS_S = 0.05  # of such motion for each press: a held key repeats faster
AHEAD_S = 0.3  # of such motion, by which a goal may lead a command that something holds back
UP, DOWN = "qwertyui", "asdfghjk"
KINDS = (*BUSES, "lerobot", "keyboard")


class Leader(ABC):
    advice = ""
    """How to work it, for the person."""

    @abstractmethod
    def read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        """A goal for each of the follower's joints. If it raises, no action is sent.

        `command` is the follower's, and `typed` holds the keys since the last call.
        """

    def begin_again(self) -> None:  # noqa: B027
        """Something else has moved the follower, so a goal that was built up no longer holds."""

    def close(self) -> None:  # noqa: B027
        """Let go of the device."""


class BusLeader(Leader):
    """An arm of the follower's build, with calibrations of its own. Nothing is written to it."""

    def __init__(
        self, profile: Profile, specs: Sequence[str], calibrations: Sequence[str | Path]
    ) -> None:
        if len(specs) not in (1, len(profile.drives)):
            raise InputError(f"--leader: give one, or one for each drive of {profile.name}")
        if len(calibrations) != len(specs):
            raise InputError(
                "--leader-calibration: give each leader the file that lerobot-calibrate wrote; "
                "look under ~/.cache/huggingface/lerobot/calibration/teleoperators"
            )
        tables = []
        for index, spec in enumerate(specs):
            kind, _, port = spec.partition(":")
            if not port:
                raise InputError(f"--leader {spec}: name its port, as in {kind}:/dev/ttyACM1")
            like = profile.drives if len(specs) == 1 else profile.drives[index : index + 1]
            build = {
                "joints": like[0].joints if len(specs) > 1 else None,
                "reversed": [name for table in like for name in table.reversed],
                "middle": {k: v for table in like for k, v in (table.middle or {}).items()} or None,
            }
            tables.append(DriveTable.model_validate({"kind": kind.strip().lower(), **build}))
        profile = profile.model_copy(update={"drives": tuple(tables), "barriers": ()})
        self._envelope = Envelope(profile)
        try:
            wirings = read_wiring(profile, specs, calibrations)
            self._buses = _Buses(self._envelope, wirings, dry_run=True)
        except InputError as error:
            raise InputError(f"--leader: {error}") from None

    def read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        return self._envelope.to_units(np.array(self._buses.sample()))

    def close(self) -> None:
        self._buses.close()


class _Buses(ArmGovernor):
    """A governor that is never armed, and ticks only to read its drives."""

    def sample(self) -> list[int]:
        m, asked = self.m, self.m[wire.TICK] + 1  # the last tick's request is as old as that call

        def is_fresh() -> bool:
            return m[wire.SENSED] - asked & wire.WRAP < wire.HALF

        self._run_for(READ_TICKS, is_fresh)
        if not is_fresh():
            raise TickguardError("a servo does not answer; check its cable and power")
        return [m[j + wire.MEASURED] for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE)]


class KeyboardLeader(Leader):
    """Two keys for each joint, one above the other. Joints 9 to 16 take capitals."""

    def __init__(self, profile: Profile) -> None:
        joints, self._profile = len(profile.joints), profile
        self._up, self._down = (UP + UP.upper())[:joints], (DOWN + DOWN.upper())[:joints]
        self._speed = JOG_SHARE * np.array([joint.max_velocity for joint in profile.joints])
        self._goal: Floats | None = None
        self._way, self._until, self._time = np.zeros(joints), np.zeros(joints), 0.0
        pairs = zip(self._up, self._down, profile.names, strict=True)
        self.advice = "Keys: " + ", ".join(f"{up}/{down} {name}" for up, down, name in pairs) + "."

    def begin_again(self) -> None:
        self._goal, self._until[:] = None, -np.inf

    def read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        goal = command if self._goal is None else self._goal
        seconds = np.clip(self._until, self._time, seen.time) - self._time
        ahead = AHEAD_S * self._speed
        moved = np.clip(goal + self._way * self._speed * seconds, command - ahead, command + ahead)
        moved = np.clip(moved, self._profile.lower, self._profile.upper)
        self._goal, self._time = np.where(seconds > 0, moved, goal), seen.time
        typed = ESCAPES.sub("", typed)
        for key in typed if len(self._up) > len(UP) else typed.lower():
            for keys, way in ((self._up, 1), (self._down, -1)):
                if (index := keys.find(key)) >= 0:
                    self._way[index], self._until[index] = way, seen.time + PRESS_S
        return self._goal


def open_leader(
    robot: str | Path | Profile,
    fitted: Profile,
    specs: Sequence[str],
    calibrations: Sequence[str | Path] = (),
    options: Sequence[str] = (),
    rate_hz: float = 100.0,
) -> Leader:
    kinds = [spec.partition(":")[0].strip().lower() for spec in specs]
    for spec, kind in zip(specs, kinds, strict=True):
        if kind not in KINDS:
            raise InputError(f"--leader {spec}: unknown kind; {suggest(kind, KINDS)}")
    if options and kinds != ["lerobot"]:
        raise InputError("--leader-option: it is for --leader lerobot:TYPE")
    if set(kinds) <= set(BUSES):
        return BusLeader(load_profile(robot), specs, calibrations)
    if len(specs) > 1 or calibrations:
        flag = "--leader-calibration" if calibrations else "--leader: more than one"
        raise InputError(f"{flag}: that is for leaders on a {' or '.join(BUSES)} bus")
    if kinds == ["keyboard"]:
        return KeyboardLeader(fitted)
    from tickguard._lerobot.leader import LerobotLeader

    return LerobotLeader(fitted, specs[0].partition(":")[2], options, rate_hz)
