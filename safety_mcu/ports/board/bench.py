"""What only a bench build has: a model of the servos, and disturbances on request."""

from utime import sleep_ms

from tickguard.protocol import service, wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, new_words
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.ports.board import diagnostics as diag
from tickguard.safety_mcu.ports.board.diagnostics import Diagnostics
from tickguard.safety_mcu.ports.board.viper import ptr32


class ServoModel(Drive):
    """Servos without mass, which follow at up to one and a half times the velocity limit."""

    def __init__(self, m: ptr32, start: tuple[int, ...]) -> None:
        for joint, position in enumerate(start):
            m[at.JOINT + joint * at.STRIDE + wire.MEASURED] = position

    @micropython.viper
    def sense(self, m: ptr32) -> None:
        follow_commands(m)

    @micropython.viper
    def actuate(self, m: ptr32) -> None:
        """The model reads its commands in `sense`."""


@micropython.viper
def follow_commands(m: ptr32) -> None:
    m[wire.SENSED] = m[wire.TICK]
    if m[wire.POWER] == 0:
        return
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        gap = m[j + wire.COMMAND] - m[j + wire.MEASURED]
        top = m[j + at.VELOCITY] * 3 >> 1
        if gap > top:
            gap = top
        elif gap < -top:
            gap = -top
        m[j + wire.MEASURED] = m[j + wire.MEASURED] + gap


class BenchDiagnostics(Diagnostics):
    """Also takes jams, e-stops, late ticks and hangs."""

    def __init__(self, m: ptr32, identity: tuple[int, ...]) -> None:
        super().__init__(m, identity)
        self.m = m
        self.jammed_at = new_words(m[at.JOINTS])
        self.jam_ticks = 0
        self.estop_ticks = 0

    def inject(self, question: int, argument: int) -> None:
        if question == service.JAM:
            self.jam_ticks = argument
            for joint in range(len(self.jammed_at)):
                self.jammed_at[joint] = self.m[at.JOINT + joint * at.STRIDE + wire.MEASURED]
        elif question == service.ESTOP:
            self.estop_ticks = argument
        elif question == service.LATE:
            sleep_ms(argument)
        while question == service.HANG:
            pass
        self.stats[diag.INJECTED] = self.jam_ticks | self.estop_ticks

    def disturb(self, m: ptr32) -> None:
        if self.jam_ticks:
            self.jam_ticks -= 1
            hold_joints(m, self.jammed_at)
        if self.estop_ticks:
            self.estop_ticks -= 1
            m[at.ESTOP] = 1
        self.stats[diag.INJECTED] = self.jam_ticks | self.estop_ticks


@micropython.viper
def hold_joints(m: ptr32, pose: ptr32) -> None:
    for joint in range(m[at.JOINTS]):
        m[at.JOINT + joint * at.STRIDE + wire.MEASURED] = pose[joint]
