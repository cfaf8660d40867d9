"""Calibrating when a policy holds still."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from tickguard.app_processor.datasets.demonstrations import (
    Episode,
    Selection,
    each_demonstration,
    parse_episodes,
)
from tickguard.app_processor.holds.calibrating import Calibrator
from tickguard.app_processor.holds.calibration import FILE_NAME, MAX_SAMPLES, Calibration
from tickguard.app_processor.holds.thresholds import stated_rate
from tickguard.app_processor.policies import Policy, load_policy
from tickguard.app_processor.policies.loading import folder_of
from tickguard.app_processor.policies.seams import steadied
from tickguard.app_processor.progress import show_progress
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.python_files import is_python
from tickguard.protocol.errors import InputError, TickguardError, describe_error
from tickguard.protocol.robot.envelope import Envelope, load_profile
from tickguard.protocol.robot.profile import Profile

Paths = str | Path | Sequence[str | Path]
FULL_SIZE = 1 << 16  # pixels: no frame is shrunk, so the policy sees it as in a run


def calibrate_hold(
    robot: str | Path | Profile,
    policy: str | Path | Policy,
    good: Paths,
    *,
    out: str | Path | None = None,
    false_holds: float | None = None,
    training: Paths = (),
    samples: int | None = None,
    cameras: Sequence[str] | None = None,
    episodes: str | None = None,
    rate_hz: float | None = None,
    units: str | None = None,
    columns: Sequence[str] | None = None,
    state_columns: Sequence[str] | None = None,
    task: str = "",
    device: str = "cpu",
    steps: int | None = None,
    int8: bool = False,
    threads: int = 1,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Any]:
    """Find from `good` episodes when `policy` should hold still, and write that to `out`.

    `false_holds` is the share of episodes like them that may have any hold: by default 0.05, or
    the least that so few can show. `out` is by default `hold.npz` in the policy's folder, where
    every run finds it. The arguments are the flags of `tickguard calibrate-hold`, and the result
    is its JSON. Nothing moves.
    """
    profile, path = load_profile(robot), _destination(policy, out)
    if samples not in (None, 0, *range(2, MAX_SAMPLES + 1)):
        raise InputError(f"--samples {samples}: it must be 2 to {MAX_SAMPLES}, or 0 for none")
    if seed < 0:
        raise InputError(f"--seed {seed}: it must be 0 or more")
    with ExitStack() as stack:
        loaded = load_policy(
            policy, profile, device=device, steps=steps, int8=int8, threads=threads
        )
        if not isinstance(policy, Policy):
            stack.callback(loaded.close)
        if cameras is None and loaded.cameras:
            cameras = loaded.cameras
        for name in (name for name in loaded.cameras if name not in (cameras or ())):
            raise InputError(f"--cameras: the policy needs '{name}'")

        chosen = Selection(
            rate=rate_hz,
            units=units,
            columns=columns,
            state_columns=state_columns,
            episodes=parse_episodes(episodes) if episodes else None,
            cameras=cameras,
        )
        read = partial(_episodes, profile, loaded.rate_hz)
        with warnings.catch_warnings(action="ignore"):  # the second reading gives them
            count = sum(not _was_helped(each) for each in read(good, replace(chosen, cameras=())))
        if not count:
            raise InputError("no good episodes: an operator took over in each")
        rest = (pieces for pieces in read(good, chosen) if not _was_helped(pieces))
        first = next(rest)
        shown = stack.enter_context(
            show_progress("calibrating", count, "episodes", enabled=progress)
        )
        name = str(policy) if isinstance(policy, str | Path) else type(policy).__name__
        is_code = isinstance(policy, Policy) or is_python(policy)
        try:
            sampler = steadied(loaded, profile)
            calibrator = Calibrator(
                sampler, Envelope(profile), first[0], task=task, samples=samples, is_code=is_code
            )
            taps = 1 + len(first[0].images) + bool(calibrator.samples)
            false_holds = stated_rate(count, taps, false_holds)  # before the long work
            sampler.reset(seed)
            known = read(training, replace(chosen, episodes=None, cameras=list(first[0].images)))
            found = calibrator.calibrate(
                name, chain([first], rest), known, false_holds, shown.advance
            )
        except TickguardError:
            raise
        except Exception as error:
            if not is_code:
                raise
            raise InputError(f"policy: a call failed: {describe_error(error)}") from error
    found.save(path)
    keys = {"policy", "episodes", "false_holds", "samples", "cameras", "thresholds"}
    return {"hold": str(path)} | found.head.model_dump(mode="json", include=keys)


def _episodes(
    profile: Profile, rate_hz: float, paths: Paths, selection: Selection
) -> Iterator[list[Episode]]:
    """Each as its unbroken pieces. Only one is in memory at a time."""
    files = [*map(expand_home, [paths] if isinstance(paths, str | Path) else paths)]
    read = each_demonstration(files, profile, selection, rate_hz, FULL_SIZE)
    pieces = (piece for _, pieces in read for piece in pieces)
    return (list(same) for _, same in groupby(pieces, lambda piece: piece.source))


def _was_helped(pieces: list[Episode]) -> bool:
    """An episode in which an operator had to take over is no good one."""
    return any(p.corrected and p.control is not None and "operator" in p.control for p in pieces)


def _destination(policy: object, out: str | Path | None) -> Path:
    """Only an earlier calibration is replaced."""
    if out is not None:
        path = expand_home(out)
    elif folder := folder_of(policy):
        path = folder / FILE_NAME
    else:
        raise InputError("--out: missing; this policy has no folder of yours to keep the result in")
    if not path.parent.is_dir():
        raise InputError(f"--out {path}: no such folder")
    if path.exists():
        try:
            Calibration.load(path)
        except InputError:
            raise InputError(f"{path}: it exists, and is no calibration; remove it") from None
    return path
