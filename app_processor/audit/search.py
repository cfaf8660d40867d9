"""The steepest place that a search finds in any policy, and what encoder noise does there."""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import TURNS

COUNTS = 4096  # in a turn of an STS3215's or an XL330's encoder
PLACES, LEAST_PLACES, SECONDS = 400, 8, 10.0  # states to try, unless the policy is too slow
STRIDES = (0.002, 0.2)  # of each joint's range: the least and the longest step of the climb
BLANK = np.zeros((480, 640, 3), np.uint8)


class UnsearchableError(Exception):
    """The message says why a search would mean nothing."""


class Place(NamedTuple):
    sensitivity: float
    """The most that a row moved between two states near it, over their distance."""
    state: Floats
    jitter: Floats
    """For each joint, the most that the noise moves a row, to first order."""


@dataclass(frozen=True)
class Search:
    typical: list[Place]
    """At rest, within the training data if the policy has statistics."""
    tried: list[Place]


def encoder_noise(profile: Profile) -> Floats:
    """One count of each joint's encoder: `COUNTS` in a turn, or else over its range."""
    return np.array([TURNS.get(joint.unit, joint.span) / COUNTS for joint in profile.joints])


def search(policy: Policy, profile: Profile, noise: Floats, task: str = "") -> Search:
    """Try states all over the range, and climb from the steepest."""
    rng, probe = np.random.default_rng(0), _Probe(policy, profile, noise, task)
    spans, shape = profile.upper - profile.lower, (policy.history, len(noise))
    if isinstance(policy, OnnxPolicy):
        poses = policy.signature.map.random_poses(rng, PLACES)
    else:
        poses = rng.uniform(profile.lower, profile.upper, (PLACES, len(noise)))
    steps = np.array([joint.max_velocity for joint in profile.joints]) / policy.rate_hz
    found, deadline = Search([], []), time.monotonic() + SECONDS
    for count, pose in enumerate(poses):
        if count >= LEAST_PLACES and time.monotonic() > deadline:
            break
        state, kind = np.tile(pose, (policy.history, 1)), count % 4
        if kind == 1:
            state[:] = rng.uniform(profile.lower, profile.upper)
        elif kind and found.tried:
            stride = math.exp(rng.uniform(*np.log(STRIDES)))
            state = max(found.tried, key=lambda place: place.sensitivity).state.copy()
            state += stride * (spans * rng.normal(size=len(spans)) + steps * rng.normal(size=shape))
            for row in range(1, policy.history):  # no faster than the arm can move
                state[row] = state[row].clip(state[row - 1] - steps, state[row - 1] + steps)
        if place := probe.at(state.clip(profile.lower, profile.upper)):
            found.tried.append(place)
            found.typical.extend([place] * (kind == 0))
    if not found.typical:
        raise UnsearchableError("its actions are not finite at typical states")
    return found


class _Probe:
    def __init__(self, policy: Policy, profile: Profile, noise: Floats, task: str) -> None:
        self._policy, self._envelope, self._task = policy, Envelope(profile), task
        self._noise = np.tile(noise, policy.history)
        self._images = {name: np.stack([BLANK] * policy.history) for name in policy.cameras}
        if isinstance(policy, OnnxPolicy):
            self._images = dict(policy.signature.example(np.random.default_rng(0)).images)

    def at(self, state: Floats) -> Place | None:
        """By differences over one step of the noise, so that a jump counts as the arm feels it."""
        middle, noise = self._chunk(state, 0), self._noise
        moves = np.stack([self._chunk(state, step, middle) for step in np.diag(noise)], axis=2)
        if not np.isfinite(moves).all():
            return None
        if np.abs(self._chunk(state, 0, middle)).max() > 0.01 * noise.min():
            raise UnsearchableError("its answers to one observation differ")
        _, gains, directions = np.linalg.svd(moves / noise, full_matrices=False)
        steepest = directions[gains[:, 0].argmax(), 0]
        step = steepest / np.abs(steepest / noise).max()
        along = np.linalg.norm(self._chunk(state, step, middle), axis=1) / np.linalg.norm(step)
        sensitivity = np.fmax(along.max(), (np.linalg.norm(moves, axis=1) / noise).max())
        return Place(float(sensitivity), state, np.abs(moves).sum(axis=2).max(axis=0))

    def _chunk(self, state: Floats, step: Floats | float, less: Floats | None = None) -> Floats:
        state = (state.ravel() + step).reshape(state.shape)
        tool = self._envelope.tool_pose(state[-1])
        seen = Observation(state=state, images=self._images, task=self._task, tool=tool)
        try:
            self._policy.reset(0)
            chunk = np.array(self._policy.predict(seen), np.float64).reshape(-1, len(state.T))
        except TickguardError:
            raise
        except Exception as error:  # a user's code may raise anything
            raise InputError(f"policy: it failed at {state[-1].round(3)}: {error!r}") from error
        if less is None:
            return chunk
        rows = min(len(chunk), len(less))
        with np.errstate(invalid="ignore"):
            return np.pad(chunk[:rows] - less[:rows], ((0, len(less) - rows), (0, 0)))
