"""Hobby servos: a pulse every 20 ms, and no feedback. Their steps are microseconds of pulse."""

from collections.abc import Sequence
from typing import Any

from tickguard.protocol import wire
from tickguard.safety_mcu.core.native import micropython, new_words, ptr32
from tickguard.safety_mcu.drives import scale
from tickguard.safety_mcu.drives.base import Drive, must_release

PULSE_HZ = 50
LEAST_ROUND = 10  # ticks between two writes to one output, which on an I2C chip are slow
ASSUMED = 8  # after the words of `scale`: the count at which the servo is taken to stand
PULSE = 9  # being sent, in microseconds; 0 for none
OUTPUT_WORDS = 10


class PwmServos(Drive):
    """Each of `outputs` has the `duty_ns` of `machine.PWM`. At most one is served in a tick.

    What is reported as measured is the command. Before the first, it is the pulse that the output
    is still sending, or else the park pose.
    """

    def __init__(self, outputs: Sequence[Any], servos: Sequence[Sequence[int]]) -> None:
        self.outputs = outputs
        self.end = len(servos) * OUTPUT_WORDS
        b = self.words = new_words(self.end)
        for index, servo in enumerate(servos):
            s = index * OUTPUT_WORDS
            for word, value in enumerate(servo):
                b[s + word] = value
            b[s + PULSE] = outputs[index].duty_ns() // 1000
            if b[s + PULSE]:
                b[s + ASSUMED] = scale.count_at(b, s, b[s + PULSE] + scale.STEP_BIAS)
        self.round = max(len(outputs), LEAST_ROUND)
        self.turn = 0
        self.powered = 0
        self.released = 0  # until then, outputs that were found sending are left to send

    def sense(self, m: ptr32) -> None:
        assume_positions(m, self.words, self.end)

    def actuate(self, m: ptr32) -> None:
        if must_release(m, self.powered):
            self.released = 1
        self.powered = m[wire.POWER]
        if self.powered or self.released:
            turn = self.turn = (self.turn + 1) % self.round
            if turn < len(self.outputs):
                self.set_pulse(turn, self.powered and pulse_for(m, self.words, turn * OUTPUT_WORDS))

    def set_pulse(self, index: int, microseconds: int) -> None:
        if self.words[index * OUTPUT_WORDS + PULSE] != microseconds:
            self.words[index * OUTPUT_WORDS + PULSE] = microseconds
            self.outputs[index].duty_ns(microseconds * 1000)


@micropython.viper
def assume_positions(m: ptr32, b: ptr32, end: int) -> None:
    for s in range(0, end, OUTPUT_WORDS):
        j = b[s + scale.BLOCK]
        if m[wire.POWER]:
            b[s + ASSUMED] = m[j + wire.COMMAND]
        m[j + wire.MEASURED] = b[s + ASSUMED]
    m[wire.SENSED] = m[wire.TICK]


@micropython.viper
def pulse_for(m: ptr32, b: ptr32, s: int) -> int:
    step = int(scale.step_at(b, s, m[b[s + scale.BLOCK] + wire.COMMAND]))
    if step < b[s + scale.LOW]:
        step = b[s + scale.LOW]
    elif step > b[s + scale.HIGH]:
        step = b[s + scale.HIGH]
    return step - scale.STEP_BIAS
