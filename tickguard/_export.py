"""`export --lerobot`: which episodes go into a dataset, and in which units."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from tickguard._lerobot.units import lerobot_units
from tickguard.app_processor.datasets.motion import require_pyarrow
from tickguard.app_processor.datasets.runs import usable_episodes
from tickguard.app_processor.record import check_new
from tickguard.app_processor.record.episodes import Episode
from tickguard.protocol.errors import InputError, TickguardError, file_error
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import NORMALIZED, is_gripper

ROBOT_TYPES = {"so101": "so_follower", "so101_pair": "bi_so_follower"}
LONGEST_S = 1800  # later, a float32 time stamp is too coarse for LeRobot to find its frame


def export_lerobot(
    runs: Sequence[Path],
    folder: Path,
    rate_hz: int = 30,
    cameras: Sequence[str] | None = None,
    task: str = "",
    failures: bool = False,
    robot_type: str | None = None,
    chosen: Sequence[range] | None = None,
) -> list[Episode]:
    """Return the episodes that were written. `task` is for those that have none."""
    require_pyarrow(f"{folder}: writing it")
    from tickguard.app_processor.cameras.video import FAILURES
    from tickguard.app_processor.datasets.writing import write_dataset

    if rate_hz not in range(1, 1001):
        raise InputError(f"--rate {rate_hz}: it is a whole number from 1 to 1000")
    check_new(folder, "a dataset")
    episodes = {
        f"{run}: episode {number}": replace(each, task=_storable(each.task or task))
        for run in {os.path.realpath(run): run for run in runs}.values()
        for number, each in usable_episodes(run, rate_hz, chosen, failures).items()
    }
    if not episodes:
        among = " among --episodes" * bool(chosen)
        raise InputError(f"no episode{among} is left to write; --failures keeps those that failed")
    first = next(iter(episodes.values()))
    _check_alike(episodes, cameras)
    if not robot_type and "dynamixel" in str(first.about.get("drives")):
        raise InputError(
            "--robot-type: LeRobot's arms with Dynamixel servos have units of their own, so name "
            "this one, as in koch_follower or omx_follower"
        )
    name = robot_type or ROBOT_TYPES.get(first.profile.name, first.profile.name)
    units = _units(name, first.profile)
    longest = LONGEST_S * rate_hz
    pieces = [
        piece
        for each in episodes.values()
        for piece in each.pieces(np.arange(1, len(each.tick) + 1) % longest != 0)
    ]
    try:
        with _drafting(folder) as draft:
            write_dataset(draft, pieces, first.cameras if cameras is None else cameras, units, name)
    except OSError as error:
        raise file_error(f"{folder}: cannot be written", error) from None
    except FAILURES as error:
        raise TickguardError(f"{folder}: a video cannot be encoded: {error}") from None
    return pieces


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _check_alike(episodes: dict[str, Episode], cameras: Sequence[str] | None) -> None:
    def form(episode: Episode) -> dict[str, str]:
        names = sorted(episode.cameras if cameras is None else {*cameras} & {*episode.cameras})
        sizes = ("{} ({}x{})".format(name, *episode.footage[name].size) for name in names)
        return {"joints": ", ".join(episode.profile.names), "cameras": ", ".join(sizes) or "none"}

    one, first = next(iter(episodes.items()))
    for name in first.cameras if cameras is None else cameras:
        if name not in first.cameras:
            held = ", ".join(first.cameras) or "none"
            raise InputError(f"{one}: no camera '{name}'; it has {held}")
        if "/" in name:
            raise InputError(f"{one}: LeRobot allows no / in a camera's name, as in '{name}'")
    for source, episode in episodes.items():
        for part, found in form(episode).items():
            if found != form(first)[part]:
                mend = "choose with --cameras" if part == "cameras" else "export them apart"
                raise InputError(
                    f"{source}: its {part} are {found}, but {one} has {form(first)[part]}; {mend}"
                )


def _units(robot_type: str, profile: Profile) -> list[str]:
    """As the plugin has them under that name. A joint without an angle can only be normalized."""
    plain = any(joint.unit == NORMALIZED and not is_gripper(joint) for joint in profile.joints)
    try:
        return lerobot_units(robot_type, False if plain else None, profile, ())
    except InputError as error:
        raise InputError(f"--robot-type {robot_type}: {str(error).partition(': ')[2]}") from None


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    """A folder that takes the place of a new or empty one, once it is complete."""
    target = Path(os.path.realpath(folder))
    draft = target.with_name(f".tickguard-{os.getpid()}.part")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
