"""Training examples: observations, each with the chunk that followed it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.datasets.raw_episodes import group_rows
from tickguard.app_processor.training.lessons import Lesson
from tickguard.protocol.arrays import Bools, Floats, Image, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

MAX_NUMBERS = 1 << 28  # in all states and chunks together: 2 GiB


@dataclass(frozen=True)
class Examples:
    """Positions are in the profile's order and units."""

    profile: Profile
    rate_hz: float
    states: Floats
    """[examples, history, joints], oldest first."""
    actions: Floats
    """[examples, horizon, joints]; row 0 is due at the time of the newest state."""
    images: Mapping[str, Image] = field(default_factory=dict)
    """By camera, the RGB frame at the newest state: [examples, height, width, 3]."""
    episodes: Ints | None = None
    """Each example's episode, counting up in time. Without it all are one episode."""
    corrections: Bools | None = None
    """Whether each is of an operator who had taken over from a policy. Without it none is."""

    def __post_init__(self) -> None:
        count, joints = len(self.states), len(self.profile.joints)
        for name, values in (("states", self.states), ("actions", self.actions)):
            if values.ndim != 3 or values.shape[::2] != (count, joints) or not values.size:
                raise InputError(
                    f"{name}: shape {values.shape}; expected ({count}, rows, {joints}), "
                    "and at least one example"
                )
            if not np.isfinite(values).all():
                raise InputError(f"{name}: some values are not finite")
        for name, frames in self.images.items():
            if frames.dtype != np.uint8 or frames.shape[::3] != (count, 3) or frames.ndim != 4:
                raise InputError(
                    f"images: '{name}': {frames.dtype} {frames.shape}; "
                    f"expected uint8 ({count}, height, width, 3)"
                )
        if self.episodes is not None and self.episodes.shape != (count,):
            raise InputError(f"episodes: shape {self.episodes.shape}; expected ({count},)")

    def __len__(self) -> int:
        return len(self.states)

    @classmethod
    def cut(cls, lessons: Sequence[Lesson], profile: Profile, history: int, horizon: int) -> Self:
        """One example a row. Before an episode its first row is repeated, and after it its last."""
        episodes, taught, corrects = zip(*lessons, strict=True)
        rows = np.flatnonzero(np.concatenate(taught))
        if len(rows) * (history + horizon) * len(profile.joints) > MAX_NUMBERS:
            raise InputError(
                f"{len(rows):,} chunks of {horizon} rows are more than the limit of "
                f"{MAX_NUMBERS:,} numbers; choose fewer --episodes, or a lower rate_hz"
            )

        edges = np.cumsum([0, *map(len, taught)])
        pieces = np.searchsorted(edges, rows, "right") - 1
        # The pieces of an episode that a stop or a gap cut apart are held out together.
        numbers = np.cumsum([0, *(a.source != b.source for a, b in pairwise(episodes))])

        def windows(values: list[Floats], first: int, count: int) -> Floats:
            wanted = rows[:, None] + np.arange(first, first + count)
            wanted.clip(edges[pieces, None], edges[pieces + 1, None] - 1, wanted)
            return np.concatenate(values).take(wanted, axis=0)

        return cls(
            profile,
            episodes[0].rate_hz,
            windows([each.states for each in episodes], 1 - history, history),
            windows([each.actions for each in episodes], 0, horizon),
            {name: _frames(lessons, name) for name in episodes[0].images},
            numbers[pieces],
            np.array(corrects)[pieces],
        )

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            states=self.states[rows],
            actions=self.actions[rows],
            images={name: frames[rows] for name, frames in self.images.items()},
            episodes=None if self.episodes is None else self.episodes[rows],
            corrections=self.is_correction[rows],
        )

    @property
    def is_correction(self) -> Bools:
        return np.zeros(len(self), bool) if self.corrections is None else self.corrections

    @cached_property
    def digests(self) -> NDArray[np.str_]:
        """For each example, a hash of its episode: the same wherever that is in the data."""
        ages, found = self.ages, []
        for _, rows in group_rows(ages):
            digest = hashlib.blake2b(digest_size=8)
            for array in (self.states[rows, -1], self.actions[rows, -1]):
                digest.update(array.astype(np.float32).tobytes())
            found.append(digest.hexdigest())
        return np.array(found)[ages]

    @property
    def ages(self) -> Ints:
        """For each example, how many episodes came after its own."""
        if self.episodes is None:
            return np.zeros(len(self), np.int64)
        numbers, ranks = np.unique(self.episodes, return_inverse=True)
        return np.asarray(len(numbers) - 1 - ranks, np.int64)

    def split(self, share: float, learned: Collection[str] = ()) -> tuple[Ints, Ints]:
        """The rows to train on and the rows to hold out, by whole episodes.

        Held-out episodes are spread evenly in time, and the newest is never among them. Nor is a
        copy of one that is trained on, or one whose digest is in `learned`.
        """
        digests = self.digests[np.unique(self.ages, return_index=True)[1]].tolist()
        newest, *older = dict.fromkeys(digests)
        free = [digest for digest in older if digest not in learned]
        held = min(max(round(share * (len(older) + 1)), 1), len(free)) if share else 0
        chosen = {free[int((i + 0.5) * len(free) // held)] for i in range(held)}
        return self.partition({newest, *older} - chosen)

    def partition(self, learned: Collection[str]) -> tuple[Ints, Ints]:
        """The rows of the episodes whose digests are in `learned`, and the others."""
        among = np.isin(self.digests, list(learned))
        return np.flatnonzero(among), np.flatnonzero(~among)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.rate_hz, self.profile.names)).encode())
        corrected = np.flatnonzero(self.is_correction)
        for array in (self.states, self.actions, self.ages, corrected, *self.images.values()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def _frames(lessons: Sequence[Lesson], camera: str) -> Image:
    parts = ((episode.images[camera], rows) for episode, rows, _ in lessons)
    return np.concatenate([frames if rows.all() else frames[rows] for frames, rows in parts])
