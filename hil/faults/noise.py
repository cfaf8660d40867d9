"""One direction of a line that misbehaves while a fault is in force."""

import re
from collections import deque
from collections.abc import Mapping

import numpy as np

FRAME = re.compile(rb"\0*[^\0]+\0")


class NoisyLine:
    """Passes bytes on untouched until a fault is in force, and then works on whole frames."""

    def __init__(self, random: np.random.Generator, delays: bool) -> None:
        self._random, self._delays = random, delays
        self._partial = b""
        self._overtaken = b""
        self._delayed: deque[tuple[float, bytes]] = deque()

    def carry(self, data: bytes, now: float, active: Mapping[str, float]) -> bytes:
        """What comes out at the far end by host time `now`, in ms, under `active` faults."""
        if "cut" in active or "kill" in active:
            return b""
        if not active:
            data, self._partial, self._overtaken = self._overtaken + self._partial + data, b"", b""
        elif data:
            data = self._flip(self._shuffle(data, active), active.get("bitflip", 0.0))
        delay = active.get("delay", 0.0) * 1000 if self._delays else 0.0
        if not delay and not self._delayed:
            return data
        if data:
            self._delayed.append((now + delay, data))
        arrived = b""
        while self._delayed and self._delayed[0][0] <= now:
            arrived += self._delayed.popleft()[1]
        return arrived

    def _shuffle(self, data: bytes, active: Mapping[str, float]) -> bytes:
        data = self._partial + data
        frames = FRAME.findall(data)
        self._partial = data[sum(map(len, frames)) :]
        out = b""
        for frame in frames:
            drop, repeat, reorder = self._random.random(3)
            if drop < active.get("drop", 0.0):
                continue
            copies = frame * (2 if repeat < active.get("repeat", 0.0) else 1)
            if not self._overtaken and reorder < active.get("reorder", 0.0):
                self._overtaken = copies
            else:
                out += copies + self._overtaken
                self._overtaken = b""
        return out

    def _flip(self, data: bytes, rate: float) -> bytes:
        if not rate:
            return data
        flips = np.packbits(self._random.random(8 * len(data)) < rate)
        return (np.frombuffer(data, np.uint8) ^ flips).tobytes()
