"""The cable to a simulated servo bus, with injectable faults: in memory, or behind a pty."""

import os
import random
import threading
import time
import tty
from collections.abc import Callable
from pathlib import Path
from typing import Self

from tickguard.firmware_sim.servos.bus import SimulatedBus
from tickguard.protocol.line import Line


class ServoCable:
    """A drive's line in virtual time, as slow as its baud rate. Set `now`, in ms, each tick."""

    def __init__(self, bus: SimulatedBus, baud: int = 1_000_000, seed: int = 0) -> None:
        self.bus = bus
        self.now = 0.0
        self.plugged = True
        self.echoes = False
        self.burst_ms = 0
        """Bytes are handed over only this often, as by a USB adapter's latency timer."""
        self.corrupt_share = 0.0
        self.corrupted = 0
        self.tamper: Callable[[bytes], bytes] | None = None
        """Applied to each reply."""
        self.collisions = 0
        """Packets sent while a servo was still answering."""
        self._bytes_a_ms = baud / 10_000
        self._random = random.Random(seed)
        self._coming = bytearray()
        self._quiet_at = 0.0  # when the last byte of `_coming` is through
        self._answering = False

    def send(self, buffer: bytes | bytearray, count: int) -> int:
        if not (count and self.plugged):
            return 0
        self.collisions += self._answering and self.now < self._quiet_at
        packet = bytes(buffer[:count])
        replies = self.bus.replies(packet, self.now)
        if self.corrupt_share:
            replies = list(map(self._corrupt, replies))
        answer = b"".join(map(self.tamper, replies) if self.tamper else replies)
        self._answering = bool(answer)
        self._quiet_at = max(self._quiet_at, self.now) + (count + len(answer)) / self._bytes_a_ms
        self._coming += packet + answer if self.echoes else answer
        return 0

    def receive(self, buffer: bytearray, most: int) -> int:
        if not self.plugged:
            self._coming.clear()
        if not self._coming:
            return 0
        until = self.now - self.now % self.burst_ms if self.burst_ms else self.now
        on_the_way = max(0, round((self._quiet_at - until) * self._bytes_a_ms))
        count = max(0, min(len(self._coming) - on_the_way, most))
        buffer[:count] = self._coming[:count]
        del self._coming[:count]
        return count

    def close(self) -> None:
        self.plugged = False

    def _corrupt(self, reply: bytes) -> bytes:
        if self._random.random() >= self.corrupt_share:
            return reply
        self.corrupted += 1
        damaged = bytearray(reply)
        damaged[self._random.randrange(len(reply))] ^= self._random.randrange(1, 256)
        return bytes(damaged)


class ServoPty:
    """Serves a bus in real time at `path`, a link to a pty, which can vanish and come back."""

    def __init__(self, bus: SimulatedBus, path: Path, burst_ms: float = 0) -> None:
        self.bus, self.path = bus, path
        self._burst_s = burst_ms / 1000
        self._began = time.monotonic()
        self._plugged = False

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def plug(self) -> None:
        master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path.symlink_to(os.ttyname(self._slave))
        self._line, self._plugged = Line(master), True
        self._thread = threading.Thread(target=self._serve, name="servos", daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        if self._plugged:
            self._plugged = False
            self._thread.join()
            self.path.unlink()
            self._line.close()
            os.close(self._slave)

    def _serve(self) -> None:
        while self._plugged:
            self._line.wait(0.01)
            reply = self.bus.feed(self._line.read(), (time.monotonic() - self._began) * 1000)
            if reply and self._burst_s:
                time.sleep(self._burst_s - time.monotonic() % self._burst_s)
            self._line.write(reply)
