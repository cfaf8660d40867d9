"""Several drives as one: the oldest reading counts, and any drive's fault stops them all."""

from collections.abc import Sequence

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import ptr32
from tickguard.safety_mcu.drives.base import Drive


class DriveGroup(Drive):
    def __init__(self, drives: Sequence[Drive]) -> None:
        self.drives = drives

    def sense(self, m: ptr32) -> None:
        oldest = missed = fault = culprit = 0
        for drive in self.drives:
            m[wire.BAD_REPLIES] = m[at.DRIVE_FAULT] = 0
            drive.sense(m)
            oldest = max(oldest, m[wire.TICK] - m[wire.SENSED] & wire.WRAP)
            # Subtract 2^30 first: MicroPython would allocate a sum of 2^30 or more.
            missed = missed - wire.WRAP - 1 + m[wire.BAD_REPLIES] & wire.WRAP
            if m[at.DRIVE_FAULT] and not fault:
                fault = m[at.DRIVE_FAULT]
                culprit = m[at.DRIVE_CULPRIT]
        m[wire.SENSED] = m[wire.TICK] - oldest & wire.WRAP
        m[wire.BAD_REPLIES] = missed
        m[at.DRIVE_FAULT] = fault
        m[at.DRIVE_CULPRIT] = culprit

    def actuate(self, m: ptr32) -> None:
        for drive in self.drives:
            drive.actuate(m)

    def close(self) -> None:
        for drive in self.drives:
            drive.close()
