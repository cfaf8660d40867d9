"""A recording in the robot's joint order and units, at a uniform rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tickguard.app_processor.datasets.columns import ColumnSelector
from tickguard.app_processor.datasets.grid import check_rate, on_grid
from tickguard.app_processor.datasets.plausibility import check_plausible
from tickguard.app_processor.datasets.recording import Recording
from tickguard.app_processor.datasets.runs import run_commands
from tickguard.app_processor.datasets.text import read_text
from tickguard.app_processor.record.folder import is_run
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import conversion

TABLE_SUFFIXES = (".arrow", ".feather", ".parquet")


@dataclass(frozen=True)
class Motion:
    """Positions, [samples, joints], in the robot's order and units. Some may leave its range."""

    rate_hz: float
    positions: Floats
    warnings: tuple[str, ...] = ()


def read_motion(
    path: str | Path,
    profile: Profile,
    *,
    episode: int | None = None,
    rate: float | None = None,
    units: str | None = None,
    columns: Sequence[str] | None = None,
) -> Motion:
    """Read a CSV file, a run, a LeRobot dataset, or a lone table with LeRobot's columns.

    `rate`, in Hz, replaces the file's time stamps. `units` is one unit, or one for each joint with
    commas between. `columns` names the column of each joint, in the profile's order.
    """
    check_rate(rate)
    scale, offset = conversions(units, profile)
    wanted = ColumnSelector.of(profile.names, columns)
    try:
        if is_run(Path(path)):
            recording = run_commands(Path(path), profile, episode, rate)
        else:
            recording = _read(Path(path), wanted, episode, timed=rate is None)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from None
    if recording.units:
        scale, offset = conversions(recording.units, profile)
    rate, values, warnings = on_grid(recording, rate)
    check_plausible(recording, profile, scale, offset)
    warnings += [
        f"column '{column}' is named as a velocity, but is replayed as a position"
        for column in recording.columns
        if column.lower().endswith(".vel")
    ]
    return Motion(rate, values * scale + offset, tuple(warnings))


def is_table(path: Path) -> bool:
    """True for a LeRobot dataset or one of its tables, False for any other regular file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir() and not (path / "meta" / "info.json").is_file():
        raise InputError(f"{path}: a folder, but not a LeRobot dataset: it has no meta/info.json")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    table = path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES
    if table:
        require_pyarrow(f"{path}: reading it")
    return table


def require_pyarrow(work: str) -> None:
    if find_spec("pyarrow") is None:
        raise InputError(
            f"{work} needs pyarrow; install tickguard with its 'data' extra, "
            "or run: pip install pyarrow"
        )


def _read(path: Path, wanted: ColumnSelector, episode: int | None, *, timed: bool) -> Recording:
    if is_table(path):
        from tickguard.app_processor.datasets.episodes import read_episode

        return read_episode(path, wanted, episode, timed=timed)
    if episode:
        raise InputError(f"{path}: --episode {episode}: a CSV file holds one episode")
    return read_text(path, wanted, timed=timed)


def conversions(units: str | None, profile: Profile) -> tuple[Floats, Floats]:
    """Each joint's scale and offset from `units`, as `--units` gives them, to the profile's."""
    names = [joint.unit for joint in profile.joints] if units is None else units.split(",")
    if len(names) == 1:
        names *= len(profile.joints)
    if len(names) != len(profile.joints):
        raise InputError(
            f"--units: {len(names)} units for {len(profile.joints)} joints; "
            f"give one, or one for each of {', '.join(profile.names)}"
        )
    try:
        pairs = [conversion(unit, joint) for unit, joint in zip(names, profile.joints, strict=True)]
    except InputError as error:
        raise InputError(f"--units: {error}") from None
    scale, offset = np.array(pairs).T
    return scale, offset
