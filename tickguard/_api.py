"""The two ways to move an arm: a policy, or a recording."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tickguard._assembly import Assembly, Calibrations, Drives, Setup
from tickguard._live.takeover import Leaders, TakeOver
from tickguard._results import Run
from tickguard._runs import record_run
from tickguard.app_processor.cameras.opening import CameraSource
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.motion.barrier_filter import AtBarrier
from tickguard.app_processor.policies import Policy
from tickguard.app_processor.runtime.tracking import Tracker
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.profile import Profile


def run(
    robot: str | Path | Profile,
    policy: str | Path | Policy,
    *,
    seconds: float | None = None,
    out: str | Path | None = None,
    port: str | None = None,
    plant: str | None = None,
    drives: Drives = (),
    calibrations: Calibrations = (),
    dry_run: bool = False,
    speed: float = 1.0,
    ask: bool = False,
    acknowledge: bool = False,
    task: str = "",
    cameras: Mapping[str, CameraSource] | None = None,
    video: bool = True,
    device: str = "cpu",
    steps: int | None = None,
    seams: str | None = None,
    int8: bool = False,
    threads: int = 1,
    monitor: str | Path | None = None,
    holds: Calibrations = (),
    leaders: Leaders = (),
    leader_calibrations: Calibrations = (),
    leader_options: Sequence[str] = (),
    take_over: TakeOver = None,
    obstacles: Tracker | None = None,
    virtual_time: bool = False,
    seed: int = 0,
    governor: str = "python",
    faults: str | Iterable[str] = (),
    host_filter: bool = True,
    at_barrier: AtBarrier = "slide",
    latency_ms: float | None = None,
    model: str | Path | None = None,
    ideal: bool = False,
    progress: bool = False,
) -> Run:
    """Run a policy through the governor, and record it in the new folder `out`.

    The arm is simulated unless `port` names a governor's serial line, or `drives` the arm's own
    drives. A real arm is armed at once, or with `ask` after Enter. Without `seconds` the run
    lasts until Ctrl-C or a fault. The arguments are the flags of `tickguard run`; `progress` shows
    its live status on standard error. Bad input raises `InputError` before anything moves.
    `cameras` maps names to sources as `--camera` spells them, or to objects with a `read()`.
    Their frames are kept in the folder, unless `video` is false.
    `leaders` is what an operator takes over with: as `--leader` spells it, a function from an
    `Observation` to positions, or a `Policy`. It leads while `take_over(observation)` is true.
    `obstacles` is a tracker: a function from the time in seconds to a list of `Obstacle`.
    """
    assembly = Assembly(Setup.pick(locals()))
    about = {"command": "run"}
    return record_run(
        assembly, assembly.open_policy, about, out=out, seconds=seconds, ask=ask, progress=progress
    )


def replay(
    recording: str | Path,
    robot: str | Path | Profile,
    *,
    out: str | Path | None = None,
    episode: int | None = None,
    rate_hz: float | None = None,
    units: str | None = None,
    columns: str | Sequence[str] | None = None,
    port: str | None = None,
    plant: str | None = None,
    drives: Drives = (),
    calibrations: Calibrations = (),
    dry_run: bool = False,
    speed: float = 1.0,
    ask: bool = False,
    acknowledge: bool = False,
    virtual_time: bool = False,
    seed: int = 0,
    governor: str = "python",
    faults: str | Iterable[str] = (),
    host_filter: bool = True,
    at_barrier: AtBarrier = "slide",
    model: str | Path | None = None,
    ideal: bool = False,
    progress: bool = False,
) -> Run:
    """Stream a CSV file, a LeRobot dataset or a run through the governor, as `replay` does."""
    assembly = Assembly(Setup.pick(locals()))
    envelope = assembly.envelope
    motion = read_motion(
        Path(recording),
        envelope.profile,
        episode=episode,
        rate=rate_hz,
        units=units,
        columns=columns.split(",") if isinstance(columns, str) else columns,
    )
    for text in (*motion.warnings, *_outside_range(envelope.profile, motion.positions)):
        warnings.warn(text, stacklevel=2)
    return record_run(
        assembly,
        lambda _: assembly.open_recording(motion.positions, motion.rate_hz),
        {"command": "replay", "recording": str(recording)},
        out=out,
        start=envelope.clamp(motion.positions[0]),
        ask=ask,
        progress=progress,
    )


def _outside_range(profile: Profile, positions: Floats) -> list[str]:
    counts = ((positions < profile.lower) | (positions > profile.upper)).sum(axis=0)
    return [
        f"{joint.name}: {count} of {len(positions)} samples are outside {joint.min:g}.."
        f"{joint.max:g} {joint.unit}, and are clamped to that range"
        + ("; check --units and --columns" if 2 * count > len(positions) else "")
        for joint, count in zip(profile.joints, counts, strict=True)
        if count
    ]
