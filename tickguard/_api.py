"""The two ways to move an arm: a policy, or a recording."""

import contextlib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tickguard._arm import Calibrations, Drives, prepare_arm
from tickguard._results import Run
from tickguard._status import StatusDisplay
from tickguard.app_processor.cameras.opening import CameraSource, open_cameras
from tickguard.app_processor.datasets import read_motion
from tickguard.app_processor.policies import Policy, load_policy
from tickguard.app_processor.policies.loading import DEMOS
from tickguard.app_processor.runtime.sources import PolicySource, ReplaySource, Source
from tickguard.hil.drift import RunMonitor
from tickguard.hil.faults.kinds import Fault, parse_fault
from tickguard.hil.runs import conduct, new_folder
from tickguard.hil.setup import Setup
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import Envelope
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
    task: str = "",
    cameras: Mapping[str, CameraSource] | None = None,
    device: str = "cpu",
    steps: int | None = None,
    seams: str | None = None,
    int8: bool = False,
    threads: int = 1,
    monitor: str | Path | None = None,
    virtual_time: bool = False,
    seed: int = 0,
    governor: str = "python",
    faults: str | Iterable[str] = (),
    host_filter: bool = True,
    latency_ms: float | None = None,
    model: str | Path | None = None,
    progress: bool = False,
) -> Run:
    """Run a policy through the governor, and record it in the new folder `out`.

    The arm is simulated unless `port` names a governor's serial line, or `drives` the arm's own
    drives. A real arm is armed at once, or with `ask` after Enter. Without `seconds` the run
    lasts until Ctrl-C or a fault. The arguments are the flags of `tickguard run`; `progress` shows
    its live status on standard error. Bad input raises `InputError` before anything moves.
    `cameras` maps names to sources as `--camera` spells them, or to objects with a `read()`.
    """
    envelope, wirings = prepare_arm(robot, drives, calibrations, port, speed)
    demo = isinstance(policy, str) and policy.lower() in DEMOS
    pillar = demo and envelope.profile.has_geometry and not model
    setup = Setup(
        port=port,
        plant=plant,
        wirings=wirings,
        dry_run=dry_run,
        keys=progress,
        ask=ask,
        governor=governor,
        virtual_time=virtual_time,
        seed=seed,
        faults=_parse_faults(faults),
        host_filter=host_filter,
        latency_ms=latency_ms,
        model=Path(model) if model else None,
        scene="pillar" if pillar else None,
    )
    with contextlib.ExitStack() as stack:
        loaded = load_policy(
            policy,
            envelope.profile,
            device=device,
            steps=steps,
            seams=seams,
            int8=int8,
            threads=threads,
        )
        if not isinstance(policy, Policy):
            stack.callback(loaded.close)
        name = type(policy).__name__ if isinstance(policy, Policy) else str(policy)
        opened = open_cameras(
            cameras or {},
            envelope.profile,
            simulated=setup.simulated,
            virtual_time=virtual_time,
            model=setup.model,
            scene=setup.scene,
        )
        stack.callback(opened.close)
        source = PolicySource(loaded, envelope, task, opened)
        if speed < 1:
            source.throttle.limit("operator", speed)
        drift = None
        if monitor:
            drift = stack.enter_context(contextlib.closing(RunMonitor(Path(monitor), source)))
        seen = [f"{camera}: {feed.label}" for camera, feed in opened.feeds.items()]
        given = {"task": task, "cameras": seen, "steps": steps, "seams": seams, "int8": int8}
        about = {"command": "run", "policy": name} | {k: v for k, v in given.items() if v}
        return _conduct(
            envelope, source, setup, envelope.profile.home, seconds, out, about, progress, drift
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
    virtual_time: bool = False,
    seed: int = 0,
    governor: str = "python",
    faults: str | Iterable[str] = (),
    host_filter: bool = True,
    model: str | Path | None = None,
    progress: bool = False,
) -> Run:
    """Stream a CSV file or a LeRobot dataset through the governor, as `tickguard replay` does."""
    envelope, wirings = prepare_arm(robot, drives, calibrations, port, speed)
    setup = Setup(
        port=port,
        plant=plant,
        wirings=wirings,
        dry_run=dry_run,
        keys=progress,
        ask=ask,
        governor=governor,
        virtual_time=virtual_time,
        seed=seed,
        faults=_parse_faults(faults),
        host_filter=host_filter,
        model=Path(model) if model else None,
    )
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
    source = ReplaySource(motion.positions, motion.rate_hz * speed, envelope)
    about = {"command": "replay", "recording": str(recording)}
    start = envelope.clamp(motion.positions[0])
    return _conduct(envelope, source, setup, start, None, out, about, progress)


def _conduct(
    envelope: Envelope,
    source: Source,
    setup: Setup,
    start: Floats,
    seconds: float | None,
    out: str | Path | None,
    about: dict[str, Any],
    progress: bool,
    monitor: RunMonitor | None = None,
) -> Run:
    folder = new_folder(about["command"]) if out is None else Path(out)
    with StatusDisplay() if progress else contextlib.nullcontext() as watch:
        conduct(
            envelope,
            source,
            setup,
            start=start,
            seconds=seconds,
            out=folder,
            about=about,
            watch=watch,
            monitor=monitor,
        )
    return Run(folder)


def _parse_faults(faults: str | Iterable[str]) -> tuple[Fault, ...]:
    return tuple(map(parse_fault, [faults] if isinstance(faults, str) else faults))


def _outside_range(profile: Profile, positions: Floats) -> list[str]:
    counts = ((positions < profile.lower) | (positions > profile.upper)).sum(axis=0)
    return [
        f"{joint.name}: {count} of {len(positions)} samples are outside {joint.min:g}.."
        f"{joint.max:g} {joint.unit}, and are clamped to that range"
        for joint, count in zip(profile.joints, counts, strict=True)
        if count
    ]
