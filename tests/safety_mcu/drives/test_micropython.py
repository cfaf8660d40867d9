"""The drives as a board builds them, on MicroPython's unix port with the heap locked."""

import subprocess

import pytest

from tests.kit import Desk, profile_of
from tests.safety_mcu.drives.benches import BRISK, MOTORS, Driven, arms_of, wire_up
from tickguard.protocol import wire
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.bundle import bundle
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.drives.parameters import board_drive
from tickguard.safety_mcu.ports.linux.rows import row_reader

FIRST_TICK = wire.WRAP - 400

# Plays back what the host and the servos sent, and prints what the drive made of each tick.
PLAYER = """
@micropython.viper
def copy(source: ptr8, target: ptr8, count: int):
    for place in range(count):
        target[place] = source[place]

class Tape:
    sent = 0
    def receive(self, buffer, most):
        copy(self.heard, buffer, len(self.heard))
        return len(self.heard)
    def send(self, buffer, count):
        copy(buffer, self.kept, count)
        self.sent = count
        return 0

class PWM:
    def __init__(self, pin, *, freq, duty_ns):
        self.duty = duty_ns
        outputs.append(self)
    def duty_ns(self, duty=None):
        if duty is not None:
            self.duty = duty
        return self.duty

Pin, outputs, tape = int, [], Tape()
tape.kept = bytearray(200)
governor, drive = Governor({words}, {first_tick}), {drive}
m = governor.m
for now, line in enumerate(open({path!r})):
    from_host, tape.heard = [bytes.fromhex(part) for part in line.strip().split(",")]
    tape.sent = 0
    micropython.heap_lock()
    m[{at.MICROS}] = (now + 1) * 1000
    drive.sense(m)
    copy(from_host, governor.inbox, len(from_host))
    m[{at.UNREAD}] = len(from_host)
    governor.tick()
    drive.actuate(m)
    micropython.heap_unlock()
    row = [m[word] for word in {row}]
    print(row, tape.kept[:tape.sent].hex(), [output.duty for output in outputs])
"""


@pytest.mark.parametrize("kind", ["feetech", "dynamixel"])
def test_a_bus_and_a_pwm_gripper_allocate_nothing_and_match_cpython(kind, micropython, tmp_path):
    pwm = {"kind": "pwm", "joints": ["d"], "pins": [2], "pulse_us": [[2400, 600]]}
    profile = profile_of(4, drive=[{"kind": kind, "joints": list("abc"), "reversed": ["b"]}, pwm])
    envelope, wirings = Envelope(profile), wire_up(profile, MOTORS)
    bus, gripper = arms = arms_of(envelope, wirings, [0.3, -0.5, 1.0, 0.0], BRISK)
    if kind == "dynamixel":
        bus.servos[0].turns = -8192
    bus.cable.corrupt_share = 0.03
    tape, expected = [], []

    class Taped(Driven):
        def step(self, received, measured, estop=False):
            self.heard = self.sent = b""
            answer, row = super().step(received, measured, estop)
            tape.append(f"{received.hex()},{self.heard.hex()}")
            expected.append(f"{list(row)} {self.sent.hex()} {[gripper.outputs[0].duty]}")
            return answer, row

        def receive(self, buffer, most):
            count = bus.cable.receive(buffer, most)
            self.heard = bytes(buffer[:count])
            return count

        def send(self, buffer, count):
            self.sent = bytes(buffer[:count])
            return bus.cable.send(buffer, count)

        def __init__(self, envelope, first_tick):
            super().__init__(envelope, arms, first_tick)
            self.drives[0].line = self

    desk = Desk(profile, first_tick=FIRST_TICK, runtime=Taped)
    desk.run(60)
    desk.arm().run(60)
    frame = desk.frame(wire.CHUNK, desk.chunk([0.9, 0.1, 0.4, 1.0]).body())
    desk.beating = False
    for start in range(0, len(frame), wire.RECEIVE_BYTES):
        desk.write(frame[start : start + wire.RECEIVE_BYTES])
        desk.run(1)
    desk.beating = True
    desk.run(300)
    bus.servos[1].alarms = 0x20
    desk.until("FAULT")
    desk.ask(wire.DISARM, b"")
    desk.run(60)
    assert (desk.cause, bus.torque, desk[wire.ADMITTED]) == ("overload", [False] * 3, 1)

    (tmp_path / "tape").write_text("\n".join(tape))
    modules, drive = board_drive(envelope, wirings, lambda baud: "tape")
    places = {"at": at, "row": row_reader(4)([*range(len(desk.m))])}
    player = PLAYER.format(
        words=envelope.words,
        first_tick=FIRST_TICK,
        drive=drive,
        path=str(tmp_path / "tape"),
        **places,
    )
    firmware = bundle("tickguard.safety_mcu.core.governor", *modules)
    (tmp_path / "main.py").write_text(firmware + player)
    done = subprocess.run(
        [micropython, tmp_path / "main.py"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr + done.stdout[-500:]
    assert done.stdout.splitlines() == expected
