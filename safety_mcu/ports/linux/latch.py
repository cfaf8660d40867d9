"""A fault of the arm, kept in a file so that the next governor on those drives starts with it."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from tickguard.protocol import codes, wire
from tickguard.protocol.errors import file_error
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import Wiring
from tickguard.protocol.robot.workspace import name_culprit
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.core.states import brake, settle

ARM_FAULTS = {
    name: cause
    for cause, name in codes.CAUSES.items()
    if cause >= wire.CAUSE_HEARTBEAT and name not in codes.HOST_CAUSES
}


def faults_folder() -> Path:
    """A service has a folder from systemd, and may not write in its user's home."""
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(os.environ.get("STATE_DIRECTORY") or Path(home, "tickguard"), "faults")


class FaultLatch:
    """Each drive has a file while a fault is latched. It holds the cause, and the joint if any."""

    def __init__(self, profile: Profile, wirings: Sequence[Wiring]) -> None:
        self._profile, self._latched = profile, False
        self._files = [
            faults_folder() / hashlib.sha256(os.fsencode(_name(profile, wiring))).hexdigest()[:16]
            for wiring in wirings
        ]

    def restore(self, m: ptr32) -> None:
        """Latch in a new governor what the last one left. Torque is not touched."""
        for file in filter(os.path.exists, self._files):
            cause, _, joint = file.read_text("utf-8", "replace").partition("\n")
            culprits = {name: number for number, name in enumerate(self._profile.names, 1)}
            brake(m, ARM_FAULTS.get(cause, wire.CAUSE_DRIVE), culprits.get(joint, 0))
            settle(m)
            self._latched = True

    def follow(self, m: Sequence[int]) -> None:
        """Call it between ticks. It touches the disk only while the command is at rest."""
        latched = codes.has_arm_fault(m)
        if latched == self._latched:
            return
        self._latched = latched
        joint = name_culprit(self._profile, m[wire.CAUSE], m[wire.CULPRIT]).get("joint", "")
        for file in self._files:
            try:
                if latched:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_text(f"{codes.CAUSES[m[wire.CAUSE]]}\n{joint}", "utf-8")
                else:
                    file.unlink(missing_ok=True)
            except OSError as error:
                cause = file_error(file, error)
                warnings.warn(f"the next governor will not know of this: {cause}", stacklevel=1)


def _name(profile: Profile, wiring: Wiring) -> str:
    """Links are not followed, since a replugged port may get another device."""
    port = wiring.table.port
    return str(Path(port).absolute()) if wiring.servos and port else f"{profile.name} {wiring}"
