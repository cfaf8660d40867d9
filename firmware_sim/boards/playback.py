"""Record a governor's inputs and outputs, and play the same inputs on MicroPython."""

import tempfile
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tickguard.firmware_sim.boards.unix.process import find_micropython
from tickguard.firmware_sim.lockstep import CompiledLockstep
from tickguard.protocol import wire
from tickguard.protocol.child import run_tool
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.bundle import bundle
from tickguard.safety_mcu.core import memory as at

PLAY_S = 300.0
MAIN = """
import time
governor = Governor({words}, {first_tick})
recorded = bytearray(open("inputs", "rb").read())
rows, sent = bytearray({row_bytes}), bytearray({sent_bytes})
began = time.ticks_us()
micropython.heap_lock()
size = play(governor, recorded, {ticks}, rows, sent)
micropython.heap_unlock()
print(time.ticks_diff(time.ticks_us(), began))
for name, data in (("rows", rows), ("sent", sent[:size])):
    with open(name, "wb") as file:
        file.write(data)
"""


class RecordingGovernor(CompiledLockstep):
    """A governor that records its inputs and outputs."""

    def __init__(self, envelope: Envelope, first_tick: int = 0) -> None:
        super().__init__(envelope, first_tick)
        self.words, self.first_tick = envelope.words, first_tick
        self.inputs, self.rows = array("I"), array("I")
        self.sent = bytearray()
        self.ticks = 0

    def step(
        self, received: bytes, measured: Sequence[int] | None, estop: bool = False
    ) -> tuple[bytes, Sequence[int]]:
        idle = not self.governor.m[at.UNREAD]
        taken = (self._backlog + received)[: wire.RECEIVE_BYTES] if idle else b""
        sent, row = super().step(received, measured, estop)
        positions = row[wire.STATUS_WORDS + wire.MEASURED :: wire.JOINT_WORDS]
        self.inputs.extend([len(taken), estop, measured is not None, *positions, *taken])
        self.rows.extend(row)
        self.sent += sent
        self.ticks += 1
        return sent, row


@dataclass(frozen=True)
class Playback:
    rows: bytes
    sent: bytes
    microseconds: int  # for the whole recording


def play_on_micropython(recorded: RecordingGovernor) -> Playback:
    """Play it on the `micropython` that is on the PATH, with the heap locked."""
    row_bytes, sent_bytes = 4 * len(recorded.rows), 100 * recorded.ticks
    main = MAIN.format(**vars(recorded) | {"row_bytes": row_bytes, "sent_bytes": sent_bytes})
    heap = (1 << 22) + 3 * (row_bytes + sent_bytes + 4 * len(recorded.inputs))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "main.py").write_text(bundle("tickguard.firmware_sim.boards.player") + main)
        (folder / "inputs").write_bytes(recorded.inputs.tobytes())
        command = [find_micropython(), "-X", f"heapsize={heap}", "main.py"]
        done = run_tool("micropython", command, PLAY_S, name)
        if done.returncode:
            raise TickguardError(f"micropython: {done.stdout}{done.stderr}")
        rows, sent = ((folder / part).read_bytes() for part in ("rows", "sent"))
    return Playback(rows, sent, int(done.stdout))
