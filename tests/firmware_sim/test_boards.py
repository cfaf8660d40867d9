"""The whole firmware, on unix MicroPython and on the emulated RP2040, against CPython."""

import os
from array import array

import numpy as np
import pytest

from tests.command import summary_of, tickguard
from tests.safety_mcu.test_law import attack, random_desk
from tickguard import open_run
from tickguard.firmware_sim.boards.emulator.process import Pico
from tickguard.firmware_sim.boards.firmware import RUNTIMES, FirmwareLockstep
from tickguard.firmware_sim.lockstep import PythonLockstep
from tickguard.hil.benchmarks.motions import teleoperation
from tickguard.hil.virtual import simulate
from tickguard.protocol import wire


class InStep(PythonLockstep):
    """Gives every tick to CPython and to `runtimes`, and fails at the first byte that differs."""

    def __init__(self, envelope, first_tick=0, runtimes=RUNTIMES):
        super().__init__(envelope, first_tick)
        self.others = [FirmwareLockstep(name, envelope, first_tick) for name in runtimes]

    def step(self, received, measured, estop=False):
        sent, row = super().step(received, measured, estop)
        for other in self.others:
            theirs = other.step(received, measured, estop)
            assert theirs == (sent, array("I", row)), f"{other.machine.name}, tick {row[wire.TICK]}"
        return sent, row

    def close(self):
        for other in self.others:
            other.close()


def test_hostile_chunks_give_the_same_bytes_across_every_wrap(micropython, emulator):
    desk, random = random_desk(208, joints=5, runtime=InStep)
    try:
        first_tick = desk.tick
        for desk.sequence in (wire.HALF - 1, wire.WRAP - 40):  # each jump is under half the range
            desk.run(10)
        attack(desk, random, chunks=12)
        desk.write(random.bytes(2000))
        desk.estop = True
        desk.run(max(100, wire.WRAP + 100 - desk.tick, first_tick + 1600 - desk.tick))
    finally:
        desk.lockstep.close()
    assert desk[wire.ADMITTED] >= 3
    assert desk[wire.BAD_FRAMES] > 0
    assert desk.state == "FAULT"
    assert desk[wire.TICK] < first_tick
    assert desk[wire.HEARD] < 1000


def test_a_real_episode_gives_the_same_bytes(shared, micropython):
    sample = teleoperation()
    busiest = int(np.abs(np.diff(sample.positions, axis=0)).sum(axis=1).argmax())
    sample = type(sample)(sample.name, sample.envelope, sample.positions[busiest - 30 :][:60])
    governors = InStep(sample.envelope, runtimes=["micropython"])
    flown = simulate(
        sample.envelope, sample.source(), start=sample.positions[0], governor=governors
    )
    assert (flown.trace.word(wire.STATE) == wire.TRACK).sum() > 1900


def test_the_demo_policy_flies_mujoco_through_the_emulated_board(tmp_path, emulator):
    for governor in ("python", "rp2040-emulator"):
        flags = ["--virtual-time", "--governor", governor, "--out", tmp_path / governor]
        tickguard("demo", "--seconds", 1, *flags)
        open_run(tmp_path / governor).export_csv(tmp_path / f"{governor}.csv")
    assert summary_of(tmp_path / "rp2040-emulator")["chunks_admitted"] > 10
    assert (tmp_path / "python.csv").read_bytes() == (tmp_path / "rp2040-emulator.csv").read_bytes()


def test_translated_code_computes_and_costs_what_the_interpreter_does(emulator):
    code = (
        "import time\nt = time.ticks_us()\n"
        "x = sum(hash(str(n * n - 999)) // 7 ^ n << 5 for n in range(300))\n"
        "print(x, time.ticks_diff(time.ticks_us(), t))"
    )
    results = []
    for translate in (True, False):
        with Pico(translate=translate) as pico:
            results.append([int(number) for number in pico.execute(code).split()])
    (value, took), (interpreted_value, interpreted_took) = results
    assert value == interpreted_value
    assert took > 10_000
    assert took == pytest.approx(interpreted_took, abs=2)


@pytest.mark.parametrize(
    "command", ["bench board --quick --json", "demo --virtual-time --governor rp2040-emulator"]
)
def test_without_the_image_the_message_says_how_to_get_it(tmp_path, command):
    empty = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    done = tickguard(*command.split(), status=2, env=empty, cwd=tmp_path)
    assert "`tickguard firmware emulator`" in done.stderr
    assert not done.stdout
    assert not list(tmp_path.glob("runs/*"))
