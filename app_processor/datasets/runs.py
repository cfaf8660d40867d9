"""A recorded run as data: its commands are the actions, and its measured positions the states."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tickguard.app_processor.datasets.raw_episodes import is_chosen
from tickguard.app_processor.datasets.recording import Recording
from tickguard.app_processor.record.episodes import Episode, read_episodes
from tickguard.app_processor.record.reader import Run, open_parts
from tickguard.app_processor.runtime.events import SWAPPED
from tickguard.protocol.config.python_files import is_python
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.envelope import TICK_S
from tickguard.protocol.robot.profile import Profile

REPLAYED_HZ = 100.0


def usable_episodes(
    path: Path, rate_hz: float, chosen: Sequence[range] | None = None, failures: bool = False
) -> dict[int, Episode]:
    """By number. Those marked `failure` count, but are left out unless `failures`."""
    if not (found := read_episodes(path, rate_hz)):
        raise InputError(f"{path}: no episodes: the arm never followed motion in one")
    episodes = {n: _judged(each) for n, each in enumerate(found) if is_chosen(n, chosen)}
    unaided = not any("operator" in episode.control for episode in episodes.values())
    if unaided and all(map(_is_scripted, open_parts(path))):
        episodes = {n: replace(each, scripted=True) for n, each in episodes.items()}
    kept = {n: each for n, each in episodes.items() if failures or each.outcome != "failure"}
    if left_out := len(episodes) - len(kept):
        warnings.warn(f"{path}: episodes marked failure are left out: {left_out}", stacklevel=2)
    return kept


def _judged(episode: Episode) -> Episode:
    """An evaluation judges each episode that counts. It has dropped any other, and run it again."""
    dropped = episode.outcome is None and episode.about.get("command") == "eval"
    return replace(episode, outcome="failure") if dropped else episode


def run_episodes(
    path: Path,
    profile: Profile,
    rate_hz: float,
    chosen: Sequence[range] | None,
    cameras: Sequence[str] | None,
    failures: bool,
) -> Iterator[Recording]:
    """Each stretch of an episode in which the governor followed motion without a break."""
    for number, episode in usable_episodes(path, rate_hz, chosen, failures).items():
        names = episode.cameras if cameras is None else cameras
        if missing := [name for name in names if name not in episode.cameras]:
            held = ", ".join(episode.cameras) or "none"
            raise InputError(f"{path}: episode {number}: no camera '{missing[0]}'; it has {held}")
        for piece in episode.pieces(episode.state == "TRACK"):
            yield replace(
                _recording(f"{path}: episode {number}", piece, profile, "command", "measured"),
                cameras={name: partial(piece.frames, name) for name in names},
                control=piece.control,
                corrected="policy" in episode.control and not episode.scripted,
                outcome=episode.outcome,
                evaluated=episode.about.get("command") == "eval",
            )


def _is_scripted(run: Run) -> bool:
    """Whether a recording or the user's own code moved the arm, which makes it a demonstration."""
    swaps = [each.text for each in run.events() if each.text.startswith(SWAPPED)]
    names = [run.about.get("policy"), *(text.removeprefix(SWAPPED) for text in swaps)]
    is_code = all(name == "FunctionPolicy" or is_python(name) for name in names)
    return is_code or run.about.get("command") == "replay"


def run_commands(path: Path, profile: Profile, number: int | None, rate: float | None) -> Recording:
    """The commands of one episode, by default the first."""
    if rate is not None:
        raise InputError(f"--rate: {path} is a run, which has its own clock; use --speed")
    episodes = usable_episodes(path, REPLAYED_HZ, failures=True)
    if (episode := episodes.get(number or 0)) is None:
        raise InputError(f"{path}: no episode {number}; it has {len(episodes)}, numbered from 0")
    whole = _recording(f"{path}: episode {number or 0}", episode, profile, "command")
    more = number is None and len(episodes) > 1
    note = f"episode 0 of {len(episodes)}; choose another with --episode"
    times = (episode.tick - episode.tick[0]) * TICK_S
    return replace(whole, times=times, warnings=(note,) * more)


def _recording(source: str, episode: Episode, profile: Profile, *signals: str) -> Recording:
    own = episode.profile
    if missing := [name for name in profile.names if name not in own.names]:
        raise InputError(f"{source}: its robot '{own.name}' has no joint '{missing[0]}'")
    columns = [own.names.index(name) for name in profile.names]
    return Recording(
        source=source,
        columns=profile.names * len(signals),
        values=np.hstack([getattr(episode, signal)[:, columns] for signal in signals]),
        rows=episode.tick,
        times=np.arange(len(episode.tick)) / episode.rate_hz,
        stated_rate_hz=episode.rate_hz,
        units=",".join(own.joints[column].unit for column in columns),
    )
