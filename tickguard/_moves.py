"""Slow moves of a real arm to a pose of its profile, and letting go of it."""

import contextlib
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tickguard._arm import Calibrations, Drives, prepare_arm
from tickguard._results import Run
from tickguard._status import StatusDisplay
from tickguard.app_processor.runtime.keyboard import attended
from tickguard.app_processor.runtime.sources import ReplaySource
from tickguard.hil.real_arm import DriveStation, fit_profile, release, unparked
from tickguard.hil.runs import conduct, new_folder
from tickguard.hil.session import Flight, Session
from tickguard.hil.setup import Setup
from tickguard.hil.stations import PortStation
from tickguard.hil.virtual import Notebook
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.wiring import Wiring

TOP_SPEED = 0.2  # of the limits. A move is planned at half that, but catches up after a stall
SETTLING_ROWS, ROW_HZ = 10, 20.0  # half a second at the pose, for servos that trail their goals


@dataclass(frozen=True)
class Place:
    """Where a real arm is: on drives of this computer, or under a governor at `port`."""

    robot: str
    drive: Drives
    calibration: Calibrations
    port: str | None

    def prepare(self) -> tuple[Envelope, tuple[Wiring, ...]]:
        if bool(self.drive) == (self.port is not None):
            raise InputError("say where the arm is, with one of --port URL and --drive")
        return prepare_arm(self.robot, self.drive, self.calibration, self.port)


def move(place: Place, name: str, ask: bool, out: Path | None, releases: bool = False) -> Run:
    """Go to the pose `name`, which is `home` or `park`. Torque goes off only if it got there."""
    envelope, wirings = place.prepare()
    profile = envelope.profile
    if (pose := profile.park if name == "park" else profile.home) is None:
        raise InputError(
            f"{place.robot}: park: missing; give each joint the pose in which it needs no torque"
        )

    def at_rest(session: Session) -> dict[str, Any]:
        if not releases:
            return {}
        stopped = "the move was stopped" if session.interrupted else ""
        if reason := unparked(profile, session.pose) or stopped:
            warnings.warn(f"{reason}: torque stays on", stacklevel=1)
        return {"released": not reason and release(session)}

    folder = out or new_folder(name)
    with StatusDisplay() as watch:
        conduct(
            Envelope(fit_profile(profile, (), TOP_SPEED)) if wirings else envelope,
            ReplaySource(np.tile(pose, (SETTLING_ROWS, 1)), ROW_HZ, envelope),
            Setup(port=place.port, wirings=wirings, keys=True, ask=ask),
            start=pose,
            seconds=None,
            out=folder,
            about={"command": name},
            watch=watch,
            at_rest=at_rest,
        )
    return Run(folder)


def let_go(place: Place, ask: bool) -> bool:
    """Turn torque off, after a warning unless the arm is parked. Return whether it was."""
    envelope, wirings = place.prepare()
    profile = envelope.profile
    if place.port is None:
        station: PortStation = DriveStation(profile, wirings, dry_run=False, rows=None)
    else:
        station = PortStation(place.port, profile)
    with contextlib.closing(station):
        session = Session(envelope, station, Notebook(), Flight(seconds=None, latency_ms=0))
        session.connect()
        said = "Torque is off."
        try:
            reason = unparked(profile, session.sense())
        except InputError:  # letting go needs no feedback, and matters most when a drive has failed
            reason = "a drive does not answer, so its pose is not known"
            said = "Torque was ordered off. A drive that does not answer may still hold."
        if reason:
            warnings.warn(f"{reason}: without torque it may fall", stacklevel=1)
            if ask:
                with attended(session, ask, deed="let go of"):
                    if session.interrupted:
                        raise KeyboardInterrupt
        if not release(session):
            raise TickguardError(f"{station.name}: the governor did not confirm that torque is off")
    print(said, file=sys.stderr)
    return not reason
