"""The safety side of a real-time simulation: the Linux governor and a plant, in one process.

It reads its `Orders` from standard input, answers with one line of JSON, and from then on shares
nothing with its parent but the serial line. SIGUSR1 jams the joints or frees them, and SIGUSR2
opens or closes the emergency stop.
"""

import json
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from tickguard.firmware_sim.arm.rig import Rig, World
from tickguard.firmware_sim.boards.firmware import FirmwareLockstep
from tickguard.firmware_sim.boards.paced import PacedFirmware, PlantServer
from tickguard.firmware_sim.boards.plant_line import PlantBridge
from tickguard.protocol import wire
from tickguard.protocol.errors import InputError
from tickguard.protocol.line import Line, SerialLine
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.service import PLANT_BAUD
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.ports.linux.loop import LinuxPort
from tickguard.safety_mcu.ports.linux.realtime import PRIORITY, claim_real_time
from tickguard.safety_mcu.ports.linux.rows import RowLog


@dataclass(frozen=True, kw_only=True)
class Orders:
    profile: Profile
    world: World
    descriptor: int = -1  # of the line, inherited
    governor: str = "python"
    plant: str | None = None  # in place of a governor: the line of a board to be the drive of
    rows: Path | None = None  # where to record every tick
    priority: int = PRIORITY


ORDERS = TypeAdapter(Orders)


def main() -> None:
    parent = os.getppid()
    orders = ORDERS.validate_json(sys.stdin.read())
    envelope = Envelope(orders.profile)
    try:
        rig = Rig(envelope, orders.world)
        port, log = _open_port(orders, envelope, rig)
    except InputError as error:
        print(json.dumps({"error": str(error)}))
        return
    signal.signal(signal.SIGTERM, lambda *_: setattr(port, "leaving", True))
    signal.signal(signal.SIGUSR1, lambda *_: setattr(rig.plant, "jammed", not rig.plant.jammed))
    signal.signal(signal.SIGUSR2, lambda *_: setattr(rig, "estop", not rig.estop))

    def orphaned() -> bool:
        """A killed host's run is recorded until the lost heartbeat has stopped the arm."""
        state = port.governor.m[wire.STATE] if isinstance(port, LinuxPort) else port.state
        return state in (wire.DISARMED, wire.FAULT) and os.getppid() != parent

    print(json.dumps({"granted": claim_real_time(orders.priority)}), flush=True)
    try:
        port.run(orphaned)
    finally:
        if log:
            log.close()


def _open_port(
    orders: Orders, envelope: Envelope, rig: Rig
) -> tuple[LinuxPort | PacedFirmware | PlantServer, RowLog | None]:
    """The record comes last, so that bad input leaves no file."""
    line = SerialLine(orders.plant, PLANT_BAUD) if orders.plant else Line(orders.descriptor)
    firmware = None if orders.governor == "python" else FirmwareLockstep(orders.governor, envelope)
    log = RowLog(orders.rows, len(envelope.joints)) if orders.rows else None
    record: Callable[[Sequence[int]], None] = log.add_row if log else lambda row: None
    if orders.plant:
        return PlantServer(PlantBridge(rig, len(envelope.joints), record), line), log
    if firmware:
        return PacedFirmware(firmware, line, rig, record), log
    return LinuxPort(Governor(envelope.words), line, rig, log), log


if __name__ == "__main__":
    main()
