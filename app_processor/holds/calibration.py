"""A hold's calibration: its .npz file, whether it fits a policy, and its word on an observation."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from tickguard.app_processor.holds.probes import answers, is_same
from tickguard.app_processor.holds.scores import POSE, SAMPLES, Scores, observed, spread
from tickguard.app_processor.monitors.arrays import (
    MAX_TAPS,
    check_version,
    read_npz,
    write_versioned,
)
from tickguard.app_processor.policies.base import InspectedPolicy, Observation
from tickguard.app_processor.runtime.holds import Doubt
from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile

VERSION = 1
FILE_NAME = "hold.npz"
MAX_SAMPLES = 64
AGAIN = "calibrate again with `tickguard calibrate-hold`"


class Header(BaseModel):
    policy: str
    robot: str
    joints: tuple[tuple[str, str], ...]  # each with its unit
    spans: tuple[float, ...]  # that the known poses are shares of
    rate_hz: float
    history: int
    task: str
    cameras: tuple[str, ...]
    episodes: int
    false_holds: float
    samples: int = Field(ge=0, le=MAX_SAMPLES)
    thresholds: dict[str, float] = Field(max_length=MAX_TAPS)  # by tap, in the arrays' order


def joints_of(profile: Profile) -> tuple[tuple[str, str], ...]:
    return tuple((joint.name, joint.unit) for joint in profile.joints)


def probes_at(
    envelope: Envelope, states: Floats, frames: dict[str, Image], task: str
) -> list[Observation]:
    """One for each of [probes, history, joints], all with the same frames."""
    images = {name: np.stack([frame] * states.shape[1]) for name, frame in frames.items()}
    return [
        Observation(state=state, images=images, task=task, tool=envelope.tool_pose(state[-1]))
        for state in states
    ]


@dataclass(frozen=True)
class Calibration:
    head: Header
    scores: Scores
    states: Floats  # of the probes, and
    frames: dict[str, Image]
    answers: Floats  # what the policy made of them

    def doubt(
        self, policy: InspectedPolicy, seen: Observation, timed: bool = False
    ) -> Doubt | None:
        """Why the policy must not act on this observation, if there is a reason."""
        head = self.head
        frames = {camera: seen.images[camera][-1] for camera in head.cameras}
        taps = observed(seen.state[-1] / head.spans, frames)
        for tap, row in taps.items():  # the pose comes first, since it shows in the pictures too
            if self._exceeds(tap, row) and not timed:
                return Doubt(tap, _unfamiliar(tap))
        if head.samples:
            apart = spread(policy.sample(seen, head.samples))
            if self._exceeds(SAMPLES, np.append(taps[POSE], apart)[None]):
                share = f" by {apart:.0%} of a joint's range" if apart < 10 else ""
                return Doubt(SAMPLES, f"the policy's samples disagree{share}")
        return None

    def misfit(self, policy: InspectedPolicy, envelope: Envelope, cameras: Iterable[str]) -> str:
        """Why it is not for this policy on this robot; empty if it is. It resets the policy."""
        head, profile = self.head, envelope.profile
        if (head.robot, head.joints) != (profile.name, joints_of(profile)):
            other = "with other joints" if head.robot == profile.name else f"not '{profile.name}'"
            return f"it is for the robot '{head.robot}', {other}; {AGAIN}"
        for camera in (name for name in head.cameras if name not in cameras):
            return f"it watches the camera '{camera}'; give that with --camera {camera}=SOURCE"
        same = (head.rate_hz, head.history) == (policy.rate_hz, policy.history)
        same &= {*policy.cameras} <= {*head.cameras}
        if same and self.answers.size:
            probes = probes_at(envelope, self.states, self.frames, head.task)
            same = is_same(self.answers, answers(policy, probes, self.answers.shape[1]))
        other = f"it is for '{head.policy}' as that was, and this policy gives other actions"
        return "" if same else f"{other}; {AGAIN}, with the same --steps, --int8 and --device"

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"states": self.states, "answers": self.answers}
        arrays |= {f"frame.{n}": frame for n, frame in enumerate(self.frames.values())}
        for n, rows in enumerate(self.scores.known.values()):
            arrays[f"known.{n}"] = rows.astype(np.float32)
        arrays["head"] = self.head.model_dump_json().encode()
        try:
            write_versioned(path, VERSION, arrays, compress=True)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = read_npz(path)
        try:
            check_version(path, arrays, VERSION)
            head = Header.model_validate_json(arrays["head"].item())
            known = {tap: arrays[f"known.{n}"] for n, tap in enumerate(head.thresholds)}
            frames = {name: arrays[f"frame.{n}"] for n, name in enumerate(head.cameras)}
            loaded = cls(head, Scores(known), arrays["states"], frames, arrays["answers"])
            loaded._check()
        except InputError:
            raise
        except (KeyError, ValueError, TypeError, IndexError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
            raise InputError(f"{path}: damaged, or no calibration of a hold: {cause}") from None
        return loaded

    def _check(self) -> None:
        head = self.head
        taps = observed(self.states[0, -1] / head.spans, self.frames)
        if head.samples:
            taps[SAMPLES] = np.append(taps[POSE], 0)[None]
        numbers = [self.scores.of(tap, rows) + head.thresholds[tap] for tap, rows in taps.items()]
        shapes = self.states.shape, self.answers.ndim
        if shapes != ((len(self.answers), head.history, len(head.joints)), 4):
            raise ValueError("its probes do not fit")
        if not np.isfinite(numbers).all():
            raise ValueError("it holds NaN or infinity")

    def _exceeds(self, tap: str, row: Floats) -> bool:
        return not self.scores.of(tap, row)[0] <= self.head.thresholds[tap]


def _unfamiliar(tap: str) -> str:
    if tap == POSE:
        return "the arm's pose is unlike those that the policy knows"
    return f"camera '{tap.removeprefix('image.')}' shows something that the policy does not know"
