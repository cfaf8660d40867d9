"""Garbage that fills the idle time of the line to a board."""

from collections.abc import Callable

import numpy as np

from tickguard.app_processor.motion.grid import bytes_per_tick
from tickguard.app_processor.runtime.transport import HOST_PERIOD
from tickguard.firmware_sim.boards.machine import Machine
from tickguard.hil.board.transports import MachineTransport
from tickguard.protocol import service, wire
from tickguard.protocol.frames import Frame
from tickguard.protocol.messages import pack
from tickguard.protocol.robot.profile import Profile

QUESTION = Frame(wire.ASK, 0, 1, pack(service.STATUS, 0)).encode()


def _with_bad_crc(body: bytes) -> bytes:
    return Frame(wire.CHUNK, 0, 1, body[20:]).encode()[:-2] + b"\0"


FLOODS: dict[str, Callable[[bytes], bytes]] = {
    "random": lambda noise: noise,
    "frames": _with_bad_crc,
    "zeros": lambda noise: _with_bad_crc(bytes(len(noise))),  # every byte opens a COBS block
    "stubs": lambda noise: bytes([2, wire.VERSION, 0]) * (len(noise) // 3),  # the most frames
    "questions": lambda noise: QUESTION * (len(noise) // len(QUESTION)),  # whole, and answered
}
"""Each makes about as many bytes as it is given random ones."""


class FloodedTransport(MachineTransport):
    def __init__(self, machine: Machine, profile: Profile) -> None:
        super().__init__(machine)
        self.flood = ""
        """A name in FLOODS, from when it is to start."""
        self._room = 0.0
        self._pace = bytes_per_tick(profile) * HOST_PERIOD
        self._random = np.random.default_rng(0)

    def exchange(self, data: bytes) -> bytes:
        self._room = min(self._room + self._pace, 2 * self._pace) - len(data)
        if self.flood and self._room > 2 * wire.MIN_FRAME_BYTES:
            noise = FLOODS[self.flood](self._random.bytes(int(self._room)))
            data += noise
            self._room -= len(noise)
        return super().exchange(data)
