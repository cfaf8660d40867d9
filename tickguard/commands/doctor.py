"""`doctor`."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from typer import Context, Exit

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag
from tickguard.commands import output

if TYPE_CHECKING:
    from tickguard._doctor import Finding
    from tickguard.app_processor.daemon.settings import Settings
    from tickguard.protocol.robot.envelope import Envelope

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor(
    context: Context,
    config: flag.Config = None,
    robot: flag.Robot = "",
    policy: flag.Policy = "",
    port: flag.Port = None,
    drive: flag.Drives = None,
    calibration: flag.Calibrations = None,
    as_json: flag.Json = False,
    task: flag.Task = "",
    camera: flag.Cameras = None,
    device: flag.Device = "cpu",
    steps: flag.Steps = None,
    seams: flag.Seams = None,
    int8: flag.Int8 = False,
    threads: flag.Threads = 1,
) -> None:
    """Check the port, profile, policy and this computer.

    It checks what it is given, and prints a mend for each fault. Nothing moves.
    """
    from rich.text import Text

    from tickguard.app_processor.daemon.settings import read_settings

    settings = read_settings(config, flag.typed(context, "config", "as_json"))
    with show_progress("checking"):
        findings = list(_examine(settings))
    failed = any(finding.result == "failed" for finding in findings)
    if as_json:
        print(json.dumps({"ok": not failed, "checks": list(map(dataclasses.asdict, findings))}))
    else:
        console = output.console()
        for found in findings:
            result = f"{found.result:8}", f"bold {COLOURS[found.result]}"
            console.print(Text.assemble(result, f"{found.check:13}{found.text}"), soft_wrap=True)
            if found.mend:
                console.print(
                    Text.assemble((f"{'':8}{'mend':13}", "dim"), found.mend), soft_wrap=True
                )
        place = settings.sim or settings.port or settings.drive
        given = {"--robot": settings.robot, "--policy": settings.policy, "--port or --drive": place}
        if missing := [name for name, value in given.items() if not value]:
            console.print(f"To check more, give {', '.join(missing)}.", style="dim", soft_wrap=True)
    if failed:
        raise Exit(1)


def _examine(settings: "Settings") -> Iterator["Finding"]:
    from tickguard import _doctor as doctor
    from tickguard._assembly import Setup, fit_arm
    from tickguard.protocol.errors import InputError
    from tickguard.protocol.robot.drives import BUSES
    from tickguard.protocol.robot.profile import Link

    yield doctor.real_time()
    if not settings.robot:
        if settings.policy or settings.drive:
            raise InputError("--robot: missing; a policy and a drive are checked against it")
        if settings.port:
            yield doctor.port(settings.port, Link().baud)
            yield from doctor.latency_timer(settings.port)
        return
    envelope, wirings = fit_arm(Setup.of(settings))
    yield (line := doctor.traffic(envelope.profile))
    ports = {w.table.port or "": w.table.baud for w in wirings if w.kind in BUSES}
    ports |= {settings.port: envelope.profile.link.baud} if settings.port else {}
    usable = True
    for url, baud in ports.items():
        yield (found := doctor.port(url, baud))
        yield from doctor.latency_timer(url)
        usable &= found.result == "ok"
    if usable and settings.port:
        yield doctor.governor(settings.port, envelope)
    if usable and wirings:
        yield from doctor.drives(envelope, wirings)
    if settings.policy and line.result == "ok":
        yield _time_policy(settings, envelope)


def _time_policy(settings: "Settings", envelope: "Envelope") -> "Finding":
    from tickguard import _doctor as doctor
    from tickguard._assembly import Setup, simulated_cameras
    from tickguard.app_processor.budget.measure import StandIn
    from tickguard.app_processor.cameras.opening import open_cameras
    from tickguard.app_processor.policies import load_policy
    from tickguard.app_processor.runtime.sources import PolicySource

    profile, setup = envelope.profile, Setup.of(settings)
    with (
        contextlib.closing(load_policy(settings.policy, profile, **setup.loading)) as policy,
        contextlib.closing(
            open_cameras(setup.cameras or {}, simulated_cameras(profile, settings.model))
        ) as cameras,
    ):
        for name in policy.cameras:
            cameras.feeds.setdefault(name, StandIn())
        return doctor.policy(PolicySource(policy, envelope, settings.task, cameras))
