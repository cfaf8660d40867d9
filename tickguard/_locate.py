"""`tickguard.locate`."""

import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from tickguard._assembly import Assembly, Calibrations, Drives, Setup
from tickguard._runs import record_run
from tickguard.app_processor.cameras.opening import CameraSource, open_cameras
from tickguard.app_processor.locating.fit import Located, locate_camera
from tickguard.app_processor.locating.posing import POSES, SWING, Posing
from tickguard.app_processor.report import verdict
from tickguard.app_processor.runtime.supervisor import PolicySupervisor
from tickguard.app_processor.runtime.workers import LATENCY_MS
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.writing import check_new_file


def locate(
    robot: str | Path | Profile,
    camera: CameraSource,
    out: str | Path,
    *,
    port: str | None = None,
    drives: Drives = (),
    calibrations: Calibrations = (),
    ask: bool = True,
    acknowledge: bool = False,
    virtual_time: bool = False,
) -> float:
    """Move the arm before a fixed depth camera, and write its mount to the new file `out`.

    It returns the residual in metres, or raises `TickguardError` if the fit is poor or ambiguous.
    A real arm waits for Enter, unless `ask` is false.
    """
    setup = Setup.pick(locals())
    return find_mount(
        setup, {"depth": camera}, Path(out), ask and not setup.simulated
    ).mount.residual


def find_mount(
    setup: Setup, sources: Mapping[str, CameraSource], out: Path, ask: bool, progress: bool = False
) -> Located:
    check_new_file(out)
    assembly = Assembly(setup)
    profile = assembly.envelope.profile
    if not (profile.meshes or profile.shapes):
        raise InputError(f"{profile.name} has no meshes or shapes by which a camera could know it")
    simulate = assembly.bench.camera if assembly.bench and setup.simulated else None
    # The assembly does not get the camera: it would want its mount, for a map.
    with closing(open_cameras(sources, simulate, setup.virtual_time)) as cameras:
        if len(sources) != 1 or not cameras.depth:
            raise InputError("--camera: give one camera with depth, as in desk=realsense")
        source = Posing(assembly.envelope, cameras)
        if progress or ask:
            print(
                f"The arm will go home, and for {(source.duration or 0) / 1000:.0f} s move through "
                f"{POSES} poses, each joint by up to {SWING:.0%} of its range. Empty its gripper, "
                "clear the space around it, and stay out of the camera's view.",
                file=sys.stderr,
            )
        supervisor = PolicySupervisor.of(source, LATENCY_MS * setup.virtual_time)
        about = {"command": "locate"}
        run = record_run(
            assembly, lambda _: supervisor, about, out=None, ask=ask, progress=progress
        )
    if run.summary["ended_by"] != "source" or run.summary["problems"]:
        why = verdict(run.summary).headline
        raise TickguardError(f"{run.folder}: the motion broke off, so nothing was written: {why}")
    if progress and not setup.simulated:
        print("Torque was left on. `tickguard park` folds the arm and lets go.", file=sys.stderr)
    if len(source.shots) < POSES and source.trouble:
        raise TickguardError(f"camera '{cameras.depth[0]}': {source.trouble}")
    located = locate_camera(profile, source.shots)
    located.mount.write(out)
    return located
