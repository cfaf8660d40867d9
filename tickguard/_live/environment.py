"""`tickguard.ArmEnv`: a Gymnasium environment over an `Arm`."""

import importlib.util
import math
import tempfile
from collections.abc import Callable
from contextlib import closing
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickguard._assembly import Assembly, Setup, simulated_cameras
from tickguard._live.arm import MAX_RATE_HZ, Arm
from tickguard.app_processor.cameras import Moment
from tickguard.app_processor.cameras.opening import open_cameras
from tickguard.app_processor.policies import Observation
from tickguard.app_processor.record import check_new
from tickguard.app_processor.runtime.sources import observe
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.kinematics import Tool
from tickguard.protocol.robot.poses import read_positions
from tickguard.protocol.robot.profile import Profile

Seen = dict[str, NDArray[Any]]

# `from tickguard import *` has to work without the extra.
if TYPE_CHECKING or importlib.util.find_spec("gymnasium"):
    import gymnasium

    Env = gymnasium.Env[Seen, NDArray[np.float32]]
else:
    Env = object


class ArmEnv(Env):
    """An action has -1..1 for each joint's range, and a step lasts `1 / rate_hz`.

    `reward` and `success` are functions of the `Observation` after a step. Success, or a stop of
    the arm, terminates an episode, and `seconds` truncate it. Other keywords go to `Arm`.

    In virtual time each episode is a new simulation, kept in a numbered folder only with `out`.
    Otherwise there is one arm and one record, and `reset` moves the arm slowly to its home pose.
    """

    def __init__(
        self,
        robot: str | Path | Profile,
        *,
        rate_hz: float = 50.0,
        seconds: float | None = None,
        reward: Callable[[Observation], float] = lambda _: 0.0,
        success: Callable[[Observation], bool] = lambda _: False,
        **keywords: Any,
    ) -> None:
        if Env is object:
            raise TickguardError("ArmEnv needs Gymnasium: pip install 'tickguard[gym]'")
        if not 0 < rate_hz <= MAX_RATE_HZ:
            raise InputError(f"rate_hz: should be above 0 and at most {MAX_RATE_HZ}, not {rate_hz}")
        if seconds is not None and not 0 < seconds < math.inf:
            raise InputError(f"seconds: should be above 0, not {seconds}")
        signature(Arm).bind(robot, **keywords)
        self.arm: Arm | None = None
        """From the first `reset` on."""
        self._robot, self._keywords, self._rate_hz = robot, keywords, rate_hz
        self._reward, self._success = reward, success
        self._most_steps = math.inf if seconds is None else round(seconds * rate_hz)
        self._steps = self._episodes = 0
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        setup = Setup.pick(keywords | {"robot": robot})
        self._virtual, envelope = setup.virtual_time, Assembly(setup).envelope
        if self._virtual and keywords.get("out"):
            check_new(Path(keywords["out"]))
        profile = self._profile = envelope.profile
        simulate = simulated_cameras(profile, setup.model) if setup.simulated else None
        with closing(open_cameras(setup.cameras or {}, simulate, self._virtual)) as cameras:
            sample, *_ = observe(envelope, cameras, Moment(0, profile.home[None], 1.0), "")
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(profile.joints),), np.float32)
        self.observation_space = self._space_of(sample)
        given = keywords | {"rate_hz": rate_hz, "seconds": seconds, "robot": robot}
        self.spec = gymnasium.envs.registration.EnvSpec(
            "tickguard/Arm-v0",
            "tickguard:ArmEnv",
            nondeterministic=not self._virtual,
            kwargs=given | {"reward": reward, "success": success},
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, dict[str, Any]]:
        """`options` may have a `start` pose, and `acknowledge` for a fault of the arm."""
        super().reset(seed=seed)
        options = dict(options or {})
        start, acknowledge = options.pop("start", None), options.pop("acknowledge", False)
        if options:
            raise InputError(f"options: unknown {list(options)}; choose from start, acknowledge")
        self._steps, self._episodes = 0, self._episodes + 1
        if self._virtual:
            self.arm = self._simulate_anew()
        else:
            self.arm = self.arm or Arm(self._robot, **self._keywords)
            self.arm.resume(acknowledge=acknowledge)
        if start is not None or not self._virtual:
            self.arm.move_to(self._profile.home if start is None else start)
        return self._show(self.arm.get_observation()), {}

    def step(self, action: NDArray[np.float32]) -> tuple[Seen, float, bool, bool, dict[str, Any]]:
        if (arm := self.arm) is None:
            raise TickguardError("call reset() before step()")
        lower, upper = self._profile.lower, self._profile.upper
        share = (np.clip(read_positions(self._profile, "action", action), -1, 1) + 1) / 2
        arm.send_action(lower + share * (upper - lower))
        arm.pace(self._rate_hz)
        self._steps += 1
        seen, stopped = arm.get_observation(), arm.stopped
        succeeded = bool(self._success(seen))
        info = {"is_success": succeeded, "stopped": stopped}
        ends = succeeded or bool(stopped), self._steps >= self._most_steps
        return self._show(seen), float(self._reward(seen)), *ends, info

    def close(self) -> None:
        arm, self.arm = self.arm, None
        if arm:
            arm.close()
        if self._scratch:
            self._scratch.cleanup()

    def _simulate_anew(self) -> Arm:
        self.close()
        if not (out := self._keywords.get("out")):
            self._scratch = tempfile.TemporaryDirectory()
            out = self._scratch.name
        seed = self._keywords.get("seed", 0) + int(self.np_random.integers(1 << 20))
        changed = {"out": Path(out, f"{self._episodes:06}"), "seed": seed}
        if not self._keywords.get("out"):
            changed["video"] = False  # nobody could watch it
        return _EpisodeArm(self._robot, **self._keywords | changed)

    def _space_of(self, sample: Observation) -> Any:
        profile, box = self._profile, gymnasium.spaces.Box
        span = profile.upper - profile.lower  # an arm may stand outside its range
        bounds = np.array([profile.lower - span, profile.upper + span], np.float32)
        spaces: dict[str, gymnasium.spaces.Space[Any]] = {"state": box(*bounds)}
        if sample.tool is not None:
            far = 1 + 2 * Tool(profile).reach  # beyond any entry of the rotation or the position
            spaces["tool"] = box(-far, far, (12,), np.float32)
        for name, frames in sample.images.items():
            spaces[f"image_{name}"] = box(0, 255, frames.shape[1:], np.uint8)
        return gymnasium.spaces.Dict(spaces)

    def _show(self, seen: Observation) -> Seen:
        shown: Seen = {"state": seen.state[-1].astype(np.float32)}
        if seen.tool is not None:  # the position, and then the three axes
            shown["tool"] = seen.tool[:3, [3, 0, 1, 2]].T.ravel().astype(np.float32)
        return shown | {f"image_{name}": frames[-1] for name, frames in seen.images.items()}


class _EpisodeArm(Arm):
    _writes_report = False  # a page for each episode would take longer than the episode
