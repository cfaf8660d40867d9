"""The simulated buses and our drives' packets, judged by the makers' own SDKs over a pty."""

import struct
from contextlib import contextmanager

import dynamixel_sdk
import pytest
import scservo_sdk

from tests.arm_kit import bench_arm
from tests.safety_mcu.drives.benches import Bench
from tickguard.safety_mcu.drives import bus_memory as on

# Addresses and sizes from the makers' control tables, as LeRobot lists them.
MAKES = {
    "feetech": {"sdk": scservo_sdk, "version": 0, "model": 777, "size": 2},
    "dynamixel": {"sdk": dynamixel_sdk, "version": 2.0, "model": 1060, "size": 4},
}
TORQUE, GOAL, POSITION = (
    dict(zip(MAKES, addresses, strict=True)) for addresses in [(40, 64), (42, 116), (56, 132)]
)
every_make = pytest.mark.parametrize("kind", MAKES)


@contextmanager
def sdk_on(arm, kind):
    sdk = MAKES[kind]["sdk"]
    port = sdk.PortHandler(str(arm.pty.path))
    port.isPacketTimeout = lambda: port.getTimeSinceStart() > 20_000  # ms: the machine may be busy
    assert port.setBaudRate(1_000_000)
    try:
        yield sdk, port, sdk.PacketHandler(MAKES[kind]["version"])
    finally:
        port.closePort()


@every_make
def test_the_maker_s_sdk_pings_reads_and_writes_the_simulated_servos(kind, tmp_path):
    make = MAKES[kind]
    with bench_arm(tmp_path, kind) as arm, sdk_on(arm, kind) as (sdk, port, packets):
        assert packets.ping(port, 3) == (make["model"], sdk.COMM_SUCCESS, 0)
        reader = sdk.GroupSyncRead(port, packets, POSITION[kind], make["size"])
        for number in range(1, 7):
            reader.addParam(number)
        assert reader.txRxPacket() == sdk.COMM_SUCCESS
        read = [reader.getData(number, POSITION[kind], make["size"]) for number in range(1, 7)]
        assert [step % 4096 for step in read] == [round(s.shaft.position) for s in arm.servos]

        writer = sdk.GroupSyncWrite(port, packets, GOAL[kind], make["size"])
        writer.addParam(2, list((read[1] + 100).to_bytes(make["size"], "little")))
        assert writer.txPacket() == sdk.COMM_SUCCESS
        assert packets.write1ByteTxRx(port, 2, TORQUE[kind], 1) == (sdk.COMM_SUCCESS, 0)
        ((position, goal),) = arm.servos[1].energised
        assert goal - position == pytest.approx(100, abs=0.5)

        arm.servos[0].alarms = 0x04
        error = packets.read1ByteTxRx(port, 1, TORQUE[kind])[2]
        said = "Overheat" if kind == "feetech" else "Hardware error"
        assert said in packets.getRxPacketError(error)


class Tap:
    """Takes the place of an SDK's port, and keeps what it is given."""

    is_using = False

    def writePort(self, packet):  # noqa: N802
        self.packet = bytes(packet)
        return len(packet)

    def __getattr__(self, name):
        return lambda *_: None


def by_sdk(kind, packet):
    """The same sync read or sync write, as the SDK frames it."""
    sdk, tap = MAKES[kind]["sdk"], Tap()
    packets = sdk.PacketHandler(MAKES[kind]["version"])
    if kind == "feetech":
        instruction, address, size, data = *packet[4:7], packet[7:-1]
    else:
        instruction, address, size = struct.unpack_from("<BHH", packet, 7)
        data = packet[12:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd")
    asked = tap, address, size, list(data), len(data)
    if instruction == sdk.INST_SYNC_WRITE:
        packets.syncWriteTxOnly(*asked)
    else:
        packets.syncReadTx(*asked, *[False] * (kind == "dynamixel"))
    return tap.packet


@every_make
def test_every_packet_of_a_drive_is_framed_as_the_maker_s_sdk_frames_it(kind):
    bench, sent = Bench(kind), set()
    send = bench.robot.cable.send
    bench.robot.cable.send = lambda data, size: sent.add(bytes(data[:size])) or send(data, size)
    bench.restart()
    bench.arm().go((0.9, 0.1, 0.4))
    assert len(sent) > 50
    assert all(packet == by_sdk(kind, packet) for packet in sent)


def test_a_dynamixel_goal_that_looks_like_a_header_is_stuffed_as_the_sdk_does_it():
    drive = Bench("dynamixel").lockstep.drive
    drive.words[on.SERVO + on.GOAL_STEP], drive.words[on.SERVO + on.IN_PACKETS] = 0xFDFFFF, on.GOAL
    packet = bytes(drive.outbox[: drive.compose(drive.words, on.GOAL)])
    assert b"\1\xff\xff\xfd\xfd\xff" in packet
    # The SDK's txPacket throws away what its addStuffing returns, so that is called by itself.
    packets = dynamixel_sdk.PacketHandler(2.0)
    stuffed = packets.addStuffing(list(by_sdk("dynamixel", packet)))[:-2]
    assert packet == bytes(stuffed) + struct.pack("<H", packets.updateCRC(0, stuffed, len(stuffed)))


def test_a_dynamixel_position_that_looks_like_a_header_is_read_alike_by_sdk_and_drive(tmp_path):
    reported = -0x20001  # FF FF FD FF
    with bench_arm(tmp_path, "dynamixel") as arm, sdk_on(arm, "dynamixel") as (_, port, packets):
        arm.servos[0].shaft.position, arm.servos[0].turns = 4095, reported - 4095
        assert packets.read4ByteTxRx(port, 1, 132) == (reported + 2**32, 0, 0)
    bench = Bench("dynamixel", each={"min": -3.2, "max": 3.2})
    bench.robot.servos[2].shaft.position, bench.robot.servos[2].turns = 4095, reported - 4095
    bench.restart()
    assert abs(bench.seen[2]) == pytest.approx(3.1416, abs=2e-3)
