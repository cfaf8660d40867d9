"""Making a new chunk agree with the motion in flight, so that the arm keeps to one route."""

import math
from collections import deque
from typing import get_args

import numpy as np

from tickguard.app_processor.motion.droop import Steadier
from tickguard.app_processor.policies.base import (
    InspectedPolicy,
    Observation,
    Policy,
    afresh,
    internals,
    stacked,
    velocity_joints,
)
from tickguard.app_processor.policies.function import as_rows
from tickguard.app_processor.policies.manifest import ENSEMBLE_DECAY, SEAM_ROWS, Seams
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.profile import Profile


def fade(planned: int, delay: int, seam_rows: int) -> Floats:
    """Each planned row's weight: 1 for the `delay` rows that will run during inference, then
    falling evenly to reach 0 after `seam_rows` more, or where the plan ends.

    There is no entry for a row past the plan, so nothing is ever pulled toward padding.
    """
    end = min(planned, delay + seam_rows)
    return np.minimum((end - np.arange(end)) / (max(end - delay, 0) + 1), 1.0)


def guidance_weights(planned: int, delay: int, seam_rows: int) -> Floats:
    """Real-time chunking's soft mask over the first planned rows."""
    share = fade(planned, delay, seam_rows)
    weights: Floats = share * np.expm1(share) / math.expm1(1)
    return weights


class Wrapper(InspectedPolicy):
    """A policy that alters the chunks of `inner`, and passes everything else on."""

    def __init__(self, inner: Policy) -> None:
        self.inner = inner
        self.rate_hz, self.history = inner.rate_hz, inner.history
        self.horizon, self.cameras = inner.horizon, inner.cameras
        self.velocity_joints = velocity_joints(inner)

    def predict(self, observation: Observation) -> Floats:
        chunk = self.inner.predict(observation)
        self.horizon = self.inner.horizon  # A server's is known from its first reply.
        self.features, self.outlook, self.note, self.moves_tool, self.way = internals(self.inner)
        return chunk

    def sample(self, observation: Observation, count: int) -> Floats:
        assert isinstance(self.inner, InspectedPolicy)
        return self.inner.sample(observation, count)

    def reset(self, seed: int) -> None:
        self.inner.reset(seed)

    def check_start(self, pose: Floats) -> None:
        self.inner.check_start(pose)

    def close(self) -> None:
        self.inner.close()


class _Steadied(Wrapper):
    def __init__(self, inner: Policy, profile: Profile) -> None:
        super().__init__(inner)
        self._spans = profile.upper - profile.lower
        self._steadier = Steadier(self._spans)

    def sample(self, observation: Observation, count: int) -> Floats:
        seen, width = afresh(observation), len(self._spans)
        return stacked(lambda: as_rows(self.inner.predict(seen), width) / self._spans, count)

    def predict(self, observation: Observation) -> Floats:
        chunk, measured = (
            np.asarray(super().predict(observation), np.float64),
            observation.state[-1],
        )
        if chunk.shape[-1:] != measured.shape or chunk.ndim > 2 or not chunk.size:
            return chunk  # for the runtime to refuse
        return self._steadier.steady(np.atleast_2d(chunk), measured, observation.droop)


def steadied(policy: Policy, profile: Profile) -> InspectedPolicy:
    """A user's policy with the droop added where it says to stay. Ours add it themselves."""
    return policy if isinstance(policy, InspectedPolicy) else _Steadied(policy, profile)


class Blended(Wrapper):
    """Cross-fades from the motion in flight to the new chunk. It cannot keep to one route."""

    def __init__(self, inner: Policy, seam_rows: int = SEAM_ROWS) -> None:
        super().__init__(inner)
        self._seam_rows = seam_rows

    def predict(self, observation: Observation) -> Floats:
        chunk = super().predict(observation)
        if observation.planned is None or not np.isfinite(chunk).all():
            return chunk
        # The last row is always the policy's own: otherwise a short chunk could never move on.
        rows = min(len(observation.planned), len(chunk) - 1)
        share = fade(rows, observation.delay_rows, self._seam_rows)[:, None]
        eased = share * share * (3 - 2 * share)
        seam = slice(len(share))
        pull = observation.planned[seam] - chunk[seam]
        pull[:, self.velocity_joints] = 0  # they have no gap to close, and a fade is only a delay
        blended = chunk.copy()
        blended[seam] += eased * pull
        return blended


class Ensembled(Wrapper):
    """ACT's temporal ensembling: each row is a weighted mean of all chunks that predicted it."""

    def __init__(self, inner: Policy, decay: float) -> None:
        super().__init__(inner)
        self._decay = decay
        self._chunks: deque[tuple[Floats, Floats]] = deque(maxlen=256)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._chunks.clear()

    def predict(self, observation: Observation) -> Floats:
        chunk = super().predict(observation)
        if observation.planned is None:
            # The arm has stopped and may have been moved: older chunks would pull it back.
            self._chunks.clear()
        if not np.isfinite(chunk).all():
            return chunk
        due = observation.time + np.arange(len(chunk)) / self.rate_hz
        while self._chunks and self._chunks[0][0][-1] < due[0] - 1e-9:
            self._chunks.popleft()
        self._chunks.append((due, chunk))
        total, weights = np.zeros_like(chunk), np.zeros((len(chunk), 1))
        for rank, (times, rows) in enumerate(self._chunks):
            weight = math.exp(-self._decay * rank) * (due <= times[-1] + 1e-9)[:, None]
            total += weight * np.column_stack([np.interp(due, times, joint) for joint in rows.T])
            weights += weight
        return total / weights


def with_seams(
    policy: Policy, method: str, seam_rows: int = SEAM_ROWS, decay: float = ENSEMBLE_DECAY
) -> Policy:
    """Wrap a policy whose sampler is not guided: `blend`, `ensemble` or `none`."""
    if method == "blend":
        return Blended(policy, seam_rows)
    if method == "ensemble":
        return Ensembled(policy, decay)
    if method == "none":
        return policy
    if method == "guide":
        raise InputError("seams: only flow and diffusion graphs can be guided; use blend")
    raise InputError(f"seams: unknown method '{method}'; {suggest(method, get_args(Seams))}")
