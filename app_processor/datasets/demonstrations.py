"""Episodes to learn from, all in the robot's joint order and units, and at one rate."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.grid import GAP_STEPS, check_rate, monotone_cubic, on_grid
from tickguard.app_processor.datasets.motion import TABLE_SUFFIXES, conversions, is_table
from tickguard.app_processor.datasets.plausibility import check_plausible
from tickguard.app_processor.datasets.raw_episodes import csv_episodes, is_chosen
from tickguard.app_processor.datasets.recording import Recording, check_size
from tickguard.app_processor.datasets.runs import run_episodes
from tickguard.app_processor.policies.images import fit_frame
from tickguard.app_processor.policies.manifest import Camera
from tickguard.app_processor.record.folder import is_run
from tickguard.protocol.arrays import Floats, Image, Ints
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile

KEPT_RATES_HZ = (5.0, 50.0)  # data at another rate is resampled
DEFAULT_RATE_HZ = 30.0
MAX_IMAGE_BYTES = 8 << 30
SUFFIXES = (".csv", ".tsv", *TABLE_SUFFIXES)
BRIDGED_S = 0.25  # a longer gap in the time stamps ends an episode
MAX_NAMED = 5

Sizes = Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class Episode:
    """Row `i` of each array is of the same moment. Positions are [rows, joints]."""

    source: str
    rate_hz: float
    states: Floats
    actions: Floats
    images: Mapping[str, Image]
    control: NDArray[np.str_] | None = None
    """This and the next three are as in a `Recording`."""
    corrected: bool = False
    outcome: str | None = None
    evaluated: bool = False


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which data to read, and how. `rate`, `units` and `columns` are as for `read_motion`."""

    rate: float | None = None
    units: str | None = None
    columns: Sequence[str] | None = None
    state_columns: Sequence[str] | None = None
    episodes: Sequence[range] | None = None
    cameras: Sequence[str] | None = None
    """None is all of them."""
    failures: bool = False
    """Whether to keep a run's episodes that were marked `failure`."""


def parse_episodes(text: str) -> list[range]:
    """Numbers and spans with commas between, as in `0-39,45`."""
    spans = []
    for word in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", word)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"--episodes: '{word}' is not a number, or a span such as 0-39")
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans


def read_demonstrations(
    paths: Sequence[Path],
    profile: Profile,
    selection: Selection,
    rate_hz: float | None = None,
    size: Sizes | int = 96,
) -> list[Episode]:
    """Read datasets, tables, CSV files, runs, and folders of any of those, in that order.

    `rate_hz` is that of the result; by default the data's own. `size` is the longer side of the
    frames, or the cameras to read with the height and width of each.
    """
    episodes: list[Episode] = []
    rows = pixels = 0
    for path, pieces in each_demonstration(paths, profile, selection, rate_hz, size):
        episodes += pieces
        check_size(str(path), rows := rows + sum(len(piece.actions) for piece in pieces))
        pixels += sum(frames.size for piece in pieces for frames in piece.images.values())
        _check_pixels(str(path), pixels)
    return episodes


def each_demonstration(
    paths: Sequence[Path],
    profile: Profile,
    selection: Selection,
    rate_hz: float | None,
    size: Sizes | int,
) -> Iterator[tuple[Path, list[Episode]]]:
    """The same, one recording at a time: its path, and the pieces that its gaps cut it into."""
    check_rate(selection.rate)
    if not isinstance(size, int):
        selection = replace(selection, cameras=list(size))
    first, count = "", 0
    notes: Counter[str] = Counter()
    first_of_kind: dict[str, str] = {}
    for path in paths:
        before = count
        for recording in _recordings(path, profile, selection, rate_hz):
            if not isinstance(size, int) and recording.cameras.keys() != size.keys():
                raise InputError(
                    f"{recording.source}: its cameras are not those of {first}; "
                    "choose with --cameras"
                )
            episode, remarks = _episode(recording, profile, selection, rate_hz, size)
            pieces = _cut_at_gaps(episode, recording.times)
            first, count = first or episode.source, count + 1
            if len(pieces) > 1:
                remarks = [remark for remark in remarks if not remark.startswith("a gap")]
                remarks.append(f"gaps in its time stamps cut it into {len(pieces)} episodes")
            rate_hz, size = episode.rate_hz, {n: x.shape[1:3] for n, x in episode.images.items()}
            yield path, pieces
            for remark in remarks:  # warnings that differ only in their numbers are given once
                notes[kind := re.sub(r"[\d.]+", "", remark)] += 1
                first_of_kind.setdefault(kind, f"{episode.source}: {remark}")
        if count == before:
            raise InputError(
                f"{path}: no episodes" + " among --episodes" * bool(selection.episodes)
            )
    for kind, count in notes.items():
        warnings.warn(
            first_of_kind[kind] + f" (and {count - 1} more like it)" * (count > 1), stacklevel=2
        )


def _recordings(
    path: Path, profile: Profile, selection: Selection, rate_hz: float | None
) -> Iterator[Recording]:
    actions = ColumnSelector.of(profile.names, selection.columns)
    states = ColumnSelector.of(profile.names, selection.state_columns)
    options = (actions, states if states.chosen else None, selection.episodes, not selection.rate)
    try:
        if is_run(path):
            choice = selection.episodes, selection.cameras, selection.failures
            yield from run_episodes(path, profile, rate_hz or DEFAULT_RATE_HZ, *choice)
        elif members := _members(path):
            for number, member in enumerate(members):
                if is_chosen(number, selection.episodes):
                    whole = replace(selection, episodes=None)
                    yield from _recordings(member, profile, whole, rate_hz)
        elif is_table(path):
            from tickguard.app_processor.datasets.episodes import table_episodes

            yield from table_episodes(path, *options, selection.cameras)
        elif selection.cameras:
            raise InputError(f"{path}: no camera '{selection.cameras[0]}'; it has none")
        else:
            yield from csv_episodes(path, *options)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from None


def _is_dataset(path: Path) -> bool:
    return (path / "meta" / "info.json").is_file()


def _members(path: Path) -> list[Path]:
    """The recordings in a plain folder, with `2.csv` before `10.csv`."""
    if not path.is_dir() or _is_dataset(path):
        return []
    entries = [each for each in path.iterdir() if not each.name.startswith((".", "~$"))]
    entries.sort(key=lambda each: re.sub(r"\d+", lambda n: n[0].zfill(20), each.name))
    members = [e for e in entries if e.suffix.lower() in SUFFIXES or is_run(e) or _is_dataset(e)]
    if not members:
        raise InputError(f"{path}: holds no LeRobot dataset, no CSV file and no run")
    if others := sorted(each.name for each in {*entries} - {*members}):
        names = ", ".join(others[:MAX_NAMED]) + ", ..." * (len(others) > MAX_NAMED)
        warnings.warn(f"{path}: not a dataset, table or run, so left out: {names}", stacklevel=2)
    return members


def _episode(
    recording: Recording,
    profile: Profile,
    selection: Selection,
    rate_hz: float | None,
    size: Sizes | int,
) -> tuple[Episode, list[str]]:
    scale, offset = conversions(recording.units or selection.units, profile)
    check_plausible(recording, profile, scale, offset)
    # Each row's number is resampled with it, and then picks its frame and who gave it.
    if recording.cameras or recording.control is not None:
        numbered = np.column_stack([recording.values, range(len(recording.rows))])
        recording = replace(recording, values=numbered)
    own_hz, values, notes = on_grid(recording, selection.rate)
    notes += [
        f"column '{name}' is named as a velocity, but is learned as a position"
        for name in recording.columns[: len(profile.joints)]
        if name.lower().rstrip("]").endswith(".vel")
    ]
    if rate_hz is None:
        kept = KEPT_RATES_HZ[0] <= own_hz <= KEPT_RATES_HZ[1]
        rate_hz = round(own_hz, 2) if kept else DEFAULT_RATE_HZ
    if abs(own_hz - rate_hz) > 1e-3 * rate_hz:
        times = np.arange(len(values)) / own_hz
        check_size(recording.source, times[-1] * rate_hz)
        values = monotone_cubic(times, values, np.arange(0, times[-1] + 1e-9, 1 / rate_hz))
    actions, states = np.split(values[:, : 2 * len(scale)], 2, axis=1)
    rows = (values[:, 2 * len(scale) :] + 1e-6).astype(np.int64).ravel()
    images = {name: _frames(recording, name, rows, size) for name in recording.cameras}
    control = None if recording.control is None else recording.control[rows]
    states, actions = states * scale + offset, actions * scale + offset
    told = control, recording.corrected, recording.outcome, recording.evaluated
    return Episode(recording.source, rate_hz, states, actions, images, *told), notes


def _cut_at_gaps(episode: Episode, times: Floats | None) -> list[Episode]:
    """Leave out the motion that resampling made up for each long gap in the file's `times`."""
    if times is None:
        return [episode]
    steps, rows = np.diff(times), (times - times[0]) * episode.rate_hz
    gaps = np.flatnonzero(steps > max(GAP_STEPS * np.median(steps[steps > 0]), BRIDGED_S))
    starts, ends = np.ceil(rows[gaps + 1] - 1e-6), np.floor(rows[gaps] + 1e-6) + 1
    return [
        replace(
            episode,
            states=episode.states[piece],
            actions=episode.actions[piece],
            images={name: frames[piece] for name, frames in episode.images.items()},
            control=None if episode.control is None else episode.control[piece],
        )
        for piece in map(slice, [0, *map(int, starts)], [*map(int, ends), None])
    ]


def _frames(recording: Recording, name: str, frame_rows: Ints, size: Sizes | int) -> Image:
    """The frames of rows `frame_rows`, [rows, height, width, 3], resized as the runtime does."""
    wanted, frames, camera = set(frame_rows.tolist()), {}, None
    for row, frame in enumerate(recording.cameras[name]()):
        if camera is None:
            shrink = max(max(frame.shape[:2]) / size, 1) if isinstance(size, int) else 1
            height, width = (max(round(side / shrink), 1) for side in frame.shape[:2])
            height, width = (height, width) if isinstance(size, int) else size[name]
            _check_pixels(recording.source, len(frame_rows) * height * width * 3)
            camera = Camera.model_construct(name=name, size=(height, width))
        if row in wanted:
            frames[row] = fit_frame(frame, camera)
    return np.stack([frames[row] for row in frame_rows.tolist()])


def _check_pixels(source: str, count: int) -> None:
    if count > MAX_IMAGE_BYTES:
        raise InputError(
            f"{source}: the frames take more than the limit of {MAX_IMAGE_BYTES >> 30} GiB; "
            "choose fewer --episodes or --cameras, or a lower image_size"
        )
