"""Training examples: observations, each with the chunk that followed it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Episode
from tickguard.protocol.arrays import Floats, Image, Ints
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
    def cut(cls, episodes: Sequence[Episode], profile: Profile, history: int, horizon: int) -> Self:
        """One example a row. Before an episode its first row is repeated, and after it its last."""
        rows = sum(len(episode.actions) for episode in episodes)
        if rows * (history + horizon) * len(profile.joints) > MAX_NUMBERS:
            raise InputError(
                f"{rows:,} chunks of {horizon} rows are more than the limit of {MAX_NUMBERS:,} "
                "numbers; choose fewer --episodes, or a lower rate_hz"
            )

        lengths = [len(each.actions) for each in episodes]
        ends = np.repeat(np.cumsum(lengths), lengths)[:, None]
        starts = ends - np.repeat(lengths, lengths)[:, None]

        def windows(values: list[Floats], first: int, count: int) -> Floats:
            wanted = np.arange(rows)[:, None] + np.arange(first, first + count)
            return np.concatenate(values).take(wanted.clip(starts, ends - 1, wanted), axis=0)

        return cls(
            profile,
            episodes[0].rate_hz,
            windows([each.states for each in episodes], 1 - history, history),
            windows([each.actions for each in episodes], 0, horizon),
            {
                name: np.concatenate([each.images[name] for each in episodes])
                for name in episodes[0].images
            },
            np.repeat(np.arange(len(episodes)), lengths),
        )

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            states=self.states[rows],
            actions=self.actions[rows],
            images={name: frames[rows] for name, frames in self.images.items()},
            episodes=None if self.episodes is None else self.episodes[rows],
        )

    @property
    def ages(self) -> Ints:
        """For each example, how many episodes came after its own."""
        if self.episodes is None:
            return np.zeros(len(self), np.int64)
        numbers, ranks = np.unique(self.episodes, return_inverse=True)
        return np.asarray(len(numbers) - 1 - ranks, np.int64)

    def split(self, share: float) -> tuple[Ints, Ints]:
        """The rows to train on and the rows to hold out, by whole episodes.

        Held-out episodes are spread evenly in time, and the newest is never among them.
        """
        ages = self.ages
        count = int(ages.max()) + 1
        held = min(max(round(share * count), 1), count - 1) if share else 0
        chosen = 1 + (np.arange(held) + 0.5) * (count - 1) // max(held, 1)
        out = np.isin(ages, chosen)
        return np.flatnonzero(~out), np.flatnonzero(out)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.rate_hz, self.profile.names)).encode())
        for array in (self.states, self.actions, self.ages, *self.images.values()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
