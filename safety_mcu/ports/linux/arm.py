"""The Linux governor on real drives: alone, or as the child of a host."""

import contextlib
import os
import signal
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.line import Line
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.wiring import Wiring
from tickguard.protocol.signals import ENDINGS, on_signals
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.states import STANDING_TICKS
from tickguard.safety_mcu.drives import bus_memory as on
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.drives.bus import ServoBus
from tickguard.safety_mcu.drives.diagnose import alarms, check_bus, narrowed_ranges, slow_replies
from tickguard.safety_mcu.drives.dry_run import DryRun
from tickguard.safety_mcu.drives.group import DriveGroup
from tickguard.safety_mcu.drives.linux import open_drive
from tickguard.safety_mcu.ports.linux.compiled import timely_governor
from tickguard.safety_mcu.ports.linux.latch import FaultLatch
from tickguard.safety_mcu.ports.linux.loop import LinuxPort
from tickguard.safety_mcu.ports.linux.process import GovernorProcess
from tickguard.safety_mcu.ports.linux.rows import RowLog

MIN_PROBE_TICKS = 150  # before the drives are checked: every kind of read has been made by then
MAX_PROBE_TICKS = 2000
LAST_TICKS = 150  # after the stop, in which the last goal or a release reaches the drives
MOST_SETTLING_TICKS = 1000  # for the servos to reach that goal, and again to restore them
STOPS = (*ENDINGS, signal.SIGQUIT, signal.SIGTSTP)  # suspended, it would leave the arm to nobody


class ArmGovernor:
    """Opens and checks the drives. The governor has no link until `serve`."""

    def __init__(
        self, envelope: Envelope, wirings: Sequence[Wiring], dry_run: bool = False
    ) -> None:
        governor = timely_governor(envelope)
        drives: list[Drive] = []
        self._group = DriveGroup(drives)
        self._no_line = Line(os.open(os.devnull, os.O_RDWR))
        drive = DryRun(self._group) if dry_run else self._group
        self._port = LinuxPort(governor, self._no_line, drive)
        m = self.m = self._port.governor.m
        self._latch = FaultLatch(envelope.profile, () if dry_run else wirings)
        self.warnings = narrowed_ranges(envelope.profile, wirings)
        self.alarms: list[str] = []
        """Those of the warnings in which a servo reports a fault."""
        try:
            drives.extend(open_drive(envelope, wiring) for wiring in wirings)
            buses: list[tuple[Wiring, ServoBus, list[int]]] = [
                (wiring, bus, [])
                for wiring, bus in zip(wirings, drives, strict=True)
                if isinstance(bus, ServoBus)
            ]

            def note_round_trips() -> bool:
                for _, bus, round_trips in buses:
                    round_trips.append(bus.words[on.ROUND_TRIP])
                return False

            self._run_for(MIN_PROBE_TICKS, note_round_trips)
            self._run_for(MAX_PROBE_TICKS, lambda: m[at.HAZARD] != wire.CAUSE_FEEDBACK)
            for wiring, bus, round_trips in buses:
                self.warnings += check_bus(envelope.profile, wiring, bus)
                self.alarms += alarms(envelope.profile, wiring, bus)
                self.warnings += slow_replies(wiring, round_trips)
            if m[at.HAZARD] == wire.CAUSE_FEEDBACK:
                raise InputError(
                    f"{', '.join(map(str, wirings))}: no positions came within timing.feedback_ms "
                    f"({m[at.FEEDBACK]} ms)"
                )
            self._latch.restore(m)
        except BaseException:
            self.close()
            raise

    def serve(self, line: Line, log: RowLog | None = None) -> None:
        """Govern until a signal has braked the arm. Torque stays as it is."""
        port = self._port
        port.line, port.log = line, log
        with on_signals(lambda: setattr(port, "leaving", True), STOPS):
            port.run(lambda: self._latch.follow(self.m))
        with on_signals(lambda: None, STOPS):
            port.line, port.log, port.leaving = self._no_line, None, False
            self._run_for(LAST_TICKS)
            self._restore_servos()

    def close(self) -> None:
        self._group.close()
        self._no_line.close()

    def _restore_servos(self) -> None:
        """Write back the registers that arming set, once the arm stands still."""
        buses = [drive.words for drive in self._group.drives if isinstance(drive, ServoBus)]

        def is_restored() -> bool:
            return not any(
                b[on.TO_SEND] or any(b[on.SERVO + on.RESTORES :: on.SERVO_WORDS]) for b in buses
            )

        if self.m[at.HAZARD] != wire.CAUSE_FEEDBACK and not is_restored():
            self._run_for(MOST_SETTLING_TICKS, lambda: self.m[at.STANDING] >= STANDING_TICKS)
            for b in buses:
                b[on.LEAVING] = 1
            self._run_for(MOST_SETTLING_TICKS, is_restored)

    def _run_for(self, ticks: int, done: Callable[[], bool] = lambda: False) -> None:
        left = iter(range(ticks, -1, -1))
        self._port.run(lambda: not next(left) or done())


class ArmProcess(GovernorProcess):
    """An `ArmGovernor` as the child of a host. It records every tick in `rows`."""

    def __init__(
        self,
        line: int,
        profile: Profile,
        wirings: Sequence[Wiring],
        dry_run: bool,
        rows: Path | None,
    ) -> None:
        self._arm, self._line = ArmGovernor(Envelope(profile), wirings, dry_run), Line(line)
        super().__init__(rows, len(profile.joints))
        for text in self._arm.warnings:
            warnings.warn(text, stacklevel=1)

    def state(self) -> int:
        return self._arm.m[wire.STATE]

    def run(self) -> None:
        with contextlib.closing(self._arm):
            self._arm.serve(self._line, self.log)
