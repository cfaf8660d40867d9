"""Which rows of the data to learn from: demonstrations and corrections, but no policy's own."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tickguard.app_processor.datasets.demonstrations import Episode
from tickguard.app_processor.policies.columns import STILL
from tickguard.protocol.arrays import Bools, Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

BRAKING_S = 0.2  # after a takeover, by which the policy's motion has ended
PAUSE_S = 0.1  # an arm that then stands for longer is waiting for the operator's hand


class Lesson(NamedTuple):
    episode: Episode
    rows: Bools
    """Those at which a chunk to learn begins. The others still serve as history."""
    corrects: bool


def choose_lessons(episodes: Sequence[Episode], profile: Profile, horizon: int) -> list[Lesson]:
    """A policy's rows are learned only from a plain run, in data that holds no operator's."""
    operated = {each.source for each in episodes if any(_takeovers(each))}
    lessons: list[Lesson] = []
    left_out: dict[str, list[str]] = {}

    def leave_out(what: str, episode: Episode) -> None:
        left_out.setdefault(what, []).append(episode.source)

    for episode in episodes:
        rows = np.zeros(len(episode.actions), bool)
        corrects = episode.corrected and (bool(operated) or episode.evaluated)
        for begin, end in _takeovers(episode) if corrects else ():
            handed_back = end < len(rows)
            if not handed_back and episode.outcome == "failure":
                continue  # the failure may be the operator's
            begin += _pause(episode.actions[begin:end], episode.rate_hz, profile)  # noqa: PLW2901
            rows[begin : max(end - (horizon - 1) * handed_back, 0)] = True
            if not rows[begin:end].any():
                leave_out(f"corrections that move for under a chunk ({horizon} rows)", episode)
        if not corrects and episode.outcome != "failure":
            rows[:] = True
        if rows.any():
            lessons.append(Lesson(episode, rows, corrects))
        elif episode.outcome == "failure":
            leave_out("episodes marked failure", episode)
        elif episode.source not in operated:
            leave_out("episodes that a policy ran by itself", episode)
    notes = [
        f"{sources[0]}: {what} are left out: {len(set(sources))}"
        for what, sources in left_out.items()
    ]
    if not lessons:
        raise InputError(f"there is nothing to learn from: {'; '.join(notes)}")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return lessons


def _takeovers(episode: Episode) -> Iterator[list[int]]:
    """The first row of each, and the row after its last."""
    if episode.control is not None:
        edges = np.diff(episode.control == "operator", prepend=False, append=False)
        yield from np.flatnonzero(edges).reshape(-1, 2).tolist()


def _pause(actions: Floats, rate_hz: float, profile: Profile) -> int:
    """The rows before the operator began to move. They would teach the policy to stop there."""
    settled = round(BRAKING_S * rate_hz)
    travel = np.abs(actions[settled:] - actions[settled : settled + 1])
    moved = (travel > STILL * (profile.upper - profile.lower)).any(axis=1)
    still = int(moved.argmax()) if moved.any() else len(travel)
    return settled + still - 1 if still > PAUSE_S * rate_hz + 1 else 0
