"""A real arm from the host's side: its profile as calibrated, its governor, and letting go."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from tickguard.hil.session import PATIENCE_MS, Session
from tickguard.hil.stations import GovernorProcess, PortStation
from tickguard.protocol import wire
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.drives import BUSES
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper
from tickguard.protocol.robot.wiring import AS_IN_PROFILE, Wiring, read_wiring
from tickguard.safety_mcu.ports.linux import arm as linux_arm

PARKED_SHARE = 0.05  # of a joint's range


class DriveStation(PortStation):
    """The Linux governor on real drives, in a process of its own behind a pty."""

    records_ticks = True

    def __init__(
        self, profile: Profile, wirings: Sequence[Wiring], dry_run: bool, rows: Path | None
    ) -> None:
        master, slave = os.openpty()
        super().__init__(os.ttyname(slave), profile)
        self.name = f"the governor on {', '.join(map(str, wirings))}"
        self.name += ", in a dry run" if dry_run else ""
        os.close(slave)
        orders = linux_arm.ArmOrders(
            profile=profile, wirings=tuple(wirings), dry_run=dry_run, descriptor=master, rows=rows
        )
        text = linux_arm.ARM_ORDERS.dump_json(orders, by_alias=True, exclude_none=True)
        try:
            self._governor = GovernorProcess(linux_arm.__name__, text, [master])
        except BaseException:
            super().close()
            raise
        finally:
            os.close(master)
        self.process, self.granted = self._governor.process, self._governor.granted
        for warning in self._governor.warnings:
            warnings.warn(warning, stacklevel=2)

    def close(self) -> None:
        self._governor.close()
        super().close()


def fit_profile(profile: Profile, wirings: Sequence[Wiring], speed: float = 1.0) -> Profile:
    """The profile within its servos' ranges, and at a share of its velocity. Nothing widens."""
    servos = {
        index: servo
        for wiring in wirings
        for index, servo in zip(wiring.joints, wiring.servos, strict=False)
    }
    joints = []
    for index, joint in enumerate(profile.joints):
        changes: dict[str, object] = {"max_velocity": joint.max_velocity * speed}
        if (servo := servos.get(index)) and servo.travel:
            low, high = max(joint.min, servo.reach[0]), min(joint.max, servo.reach[1])
            changes |= {"min": low, "max": high, "travel": joint.travel or servo.travel}
            for key in ("home", "park"):
                if (pose := getattr(joint, key)) is not None:
                    changes[key] = min(max(pose, low), high)
        joints.append(joint.model_copy(update=changes))
    return profile.model_copy(update={"joints": tuple(joints)})


def with_travel(profile: Profile, calibrations: Sequence[str | Path]) -> Profile:
    """For a host at another governor's port: `normalized` as calibrated, and the same limits."""
    readings = {
        tuple(
            j.travel
            for j in fit_profile(profile, read_wiring(profile, [spec], calibrations)).joints
        )
        for spec in ([AS_IN_PROFILE] if profile.drives else BUSES)
    }
    if len(readings) > 1:
        raise InputError(
            f"{calibrations[0]}: drive_mode: its meaning depends on the make of servo; give "
            f"{profile.name} a [[drive]] table with its kind"
        )
    pairs = zip(profile.joints, readings.pop(), strict=True)
    joints = tuple(joint.model_copy(update={"travel": travel}) for joint, travel in pairs)
    return profile.model_copy(update={"joints": joints})


def unparked(profile: Profile, pose: Floats) -> str:
    """Why an arm that stands at `pose` may fall without torque; empty if it is parked."""
    if profile.park is None:
        return f"{profile.name} has no park pose"
    away = [
        joint.name
        for joint, gap in zip(profile.joints, abs(pose - profile.park), strict=True)
        if gap > joint.span * PARKED_SHARE and not is_gripper(joint)
    ]
    return f"{profile.name} is not parked ({', '.join(away)})" if away else ""


def release(session: Session) -> bool:
    """Turn torque off. Return whether the governor confirmed it."""
    link, deadline = session.link, session.station.now() + PATIENCE_MS
    # A governor that found the arm holding has no POWER to drop, and confirms by any STATE at all.
    for _ in range(3):
        link.ask(wire.DISARM)
        session.turn()
        while link.request is not None and session.station.now() < deadline:
            session.turn()
    return link.request is None
