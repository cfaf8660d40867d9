"""Showing a policy good episodes, to find what is usual for it."""

import math
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from tickguard.app_processor.budget.pacing import LEAST_ASK_KNOTS, LEAST_ASK_MS
from tickguard.app_processor.datasets.demonstrations import Episode
from tickguard.app_processor.holds.calibration import Calibration, Header, joints_of, probes_at
from tickguard.app_processor.holds.probes import DRAWS, answers, has_memory
from tickguard.app_processor.holds.scores import SAMPLES, Rows, observed, spread
from tickguard.app_processor.holds.thresholds import fit
from tickguard.app_processor.policies.base import InspectedPolicy, Observation
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import Envelope

PROBES = 4
USUAL_SAMPLES = 4


class Calibrator:
    """Episodes are at the policy's rate. With `samples` None, the `first` of them decides.

    `is_code` says that the policy is the user's Python, which may keep state or draw only at times.
    """

    def __init__(
        self,
        policy: InspectedPolicy,
        envelope: Envelope,
        first: Episode,
        *,
        task: str,
        samples: int | None,
        is_code: bool,
    ) -> None:
        self._policy, self._envelope, self._task = policy, envelope, task
        self._spans = envelope.profile.upper - envelope.profile.lower
        rows = np.linspace(0, len(first.states) - 1, PROBES).astype(int)
        self._states = np.array([first.states[self._history(row)] for row in rows])
        self._frames = {name: frames[0].copy() for name, frames in first.images.items()}
        probes = probes_at(envelope, self._states, self._frames, task)
        drawn = answers(policy, probes, DRAWS if is_code else 2)
        if not np.isfinite(drawn).all():
            raise InputError(f"{first.source}: the policy answers it with NaN or infinity")
        samples_apart = drawn.size and (is_code or np.ptp(drawn, axis=1).any())
        self.samples = USUAL_SAMPLES * bool(samples_apart) if samples is None else samples
        self._answers, began = answers(policy, probes, 1), time.perf_counter()
        is_seeded = np.array_equal(self._answers, answers(policy, probes, 1))
        call_s = (time.perf_counter() - began) / PROBES
        remembers = is_code and drawn.size and has_memory(drawn)
        if not is_seeded:
            self._answers = drawn[:, :0] if remembers else answers(policy, probes, DRAWS)
        if remembers and samples is None:
            self.samples = 0
            warnings.warn(
                "the policy's answer depends on its earlier calls, so no samples are drawn from it",
                stacklevel=2,
            )
        # No run draws more often than this: a chunk has to be sent first, and the calls take time.
        is_chunked = drawn.shape[2] > 1
        pause_s = is_chunked * max(LEAST_ASK_MS / 1000, LEAST_ASK_KNOTS / max(policy.rate_hz, 20))
        self._stride = max(math.floor(max(pause_s, call_s * self.samples / 2) * policy.rate_hz), 1)

    def calibrate(
        self,
        name: str,
        good: Iterable[Sequence[Episode]],
        training: Iterable[Sequence[Episode]],
        false_holds: float,
        progress: Callable[[], object] = lambda: None,
    ) -> Calibration:
        """Each episode is given as its unbroken pieces."""
        policy, profile, scored = self._policy, self._envelope.profile, []
        for pieces in good:
            scored.append(self.taps(pieces))
            progress()
        known = [self._observed(piece) for pieces in training for piece in pieces]
        scores, thresholds = fit(scored, false_holds, known)
        head = Header(
            policy=name,
            robot=profile.name,
            joints=joints_of(profile),
            spans=tuple(self._spans),
            rate_hz=policy.rate_hz,
            history=policy.history,
            task=self._task,
            cameras=tuple(self._frames),
            episodes=len(scored),
            false_holds=false_holds,
            samples=self.samples,
            thresholds=thresholds,
        )
        return Calibration(head, scores, self._states, self._frames, self._answers)

    def taps(self, pieces: Sequence[Episode]) -> Rows:
        """The rows of one episode, with the spread of the policy's samples."""
        taps = _joined([self._observed(piece) for piece in pieces])
        return taps | _joined([self._sampled(piece) for piece in pieces]) if self.samples else taps

    def _observed(self, episode: Episode) -> Rows:
        return _joined(
            [
                observed(pose, {name: episode.images[name][row] for name in self._frames})
                for row, pose in enumerate(episode.states / self._spans)
            ]
        )

    def _sampled(self, episode: Episode) -> Rows:
        rows = range(0, len(episode.states), self._stride)
        spreads = [spread(self._policy.sample(self._seen(episode, r), self.samples)) for r in rows]
        if not np.isfinite(spreads).all():
            raise InputError(f"{episode.source}: the policy answers it with NaN or infinity")
        return {SAMPLES: np.column_stack([episode.states[rows] / self._spans, spreads])}

    def _seen(self, episode: Episode, row: int) -> Observation:
        rows = self._history(row)
        (seen,) = probes_at(self._envelope, episode.states[None, rows], {}, self._task)
        images = {name: frames[rows] for name, frames in episode.images.items()}
        return replace(seen, images=images, time=row / episode.rate_hz)

    def _history(self, row: int) -> Ints:
        return np.arange(row + 1 - self._policy.history, row + 1).clip(0)


def _joined(parts: Sequence[Rows]) -> dict[str, Floats]:
    return {tap: np.concatenate([part[tap] for part in parts], dtype="f4") for tap in parts[0]}
