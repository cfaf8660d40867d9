"""Whatever `tickguard monitor` is given, as taps: arrays, a dataset, or recorded runs."""

import math
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from tickguard.app_processor.monitors.arrays import MAX_EPISODES, Taps, check_taps, read_npz
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

Episodes: TypeAlias = str | Path | Mapping[str, ArrayLike]
KINDS = "an .npz file, a LeRobot dataset, a run, or a folder of runs"


def read_taps(given: Episodes, role: str, least: int, episode_s: float | None = None) -> Taps:
    """Read and check at least `least` episodes. Errors name the file, or for arrays the `role`."""
    if episode_s is not None and not 0.5 <= episode_s < math.inf:
        raise InputError(f"--episode-s {episode_s:g}: it must be 0.5 or more")
    if not isinstance(given, str | Path):
        return check_taps(given, role, least)
    try:
        return check_taps(_read(Path(given), episode_s), str(given), least)
    except OSError as error:
        raise InputError(f"{given}: {error.strerror}") from None


def _read(path: Path, episode_s: float | None) -> Mapping[str, ArrayLike]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.suffix.lower() == ".npz" and not path.is_dir():
        return read_npz(path)

    from tickguard.app_processor.datasets.motion import TABLE_SUFFIXES
    from tickguard.app_processor.monitors.runs import find_runs, run_episodes

    if path.suffix.lower() in TABLE_SUFFIXES or (path / "meta" / "info.json").is_file():
        if find_spec("pyarrow") is None:
            raise InputError(f"{path}: reading it needs tickguard's 'data' extra, for pyarrow")
        from tickguard.app_processor.monitors.datasets import dataset_episodes

        return _stack(dataset_episodes(path), path)
    if not (runs := find_runs(path)):
        raise InputError(f"{path}: it must be {KINDS}")
    return _stack((episode for run in runs for episode in run_episodes(run, episode_s)), path)


def _stack(episodes: Iterable[dict[str, Floats]], path: Path) -> dict[str, list[Floats]]:
    taps: dict[str, list[Floats]] = {}
    for count, episode in enumerate(episodes):
        if count >= MAX_EPISODES:
            raise InputError(f"{path}: more than the limit of {MAX_EPISODES:,} episodes")
        for tap, row in episode.items():
            taps.setdefault(tap, []).append(row)
    if not taps:
        raise InputError(f"{path}: it holds no episode with any motion")
    return taps
