"""A stand-in for a board, in a process of its own: its wires, its console and its clock."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from tickguard.protocol.child import Process
from tickguard.protocol.errors import TickguardError
from tickguard.safety_mcu.firmware.boards import PinName

LINK, DRIVE, CONSOLE = range(3)
PATIENCE_US = 20_000_000
PATIENCE_S = 600.0  # of real time, for one call of `run`


class Machine:
    """Its time passes only within `run`, which is one line of JSON each way.

    Bytes added to `send[line]` reach it as its UART allows, or in no time if `instant`. What it
    sends gathers in `received[line]`.
    """

    def __init__(self, name: str, command: Sequence[str | Path]) -> None:
        self.name = name
        self._process = Process(name, command, speaks=True)
        self.send = (bytearray(), bytearray(), bytearray())
        self.received = (bytearray(), bytearray(), bytearray())
        self.instant = False
        self.grounded: set[PinName] = set()  # pins wired to ground; the others are open
        self.high: list[PinName] = []  # pins that it drives high
        self.now_us = 0.0
        self.watched = False  # whether its watchdog runs
        self.resets = 0
        self.busy_us: list[float] = []  # awake between feeds of the watchdog, interrupts included
        self.memory = 0  # the address of the governor's words, once it has started

    def run(
        self,
        us: float,
        *,
        feeds: int | None = None,
        peek: Sequence[tuple[int, int]] = (),
        **more: Any,
    ) -> bytes:
        """Let time pass, at most until the watchdog has been started or fed `feeds` times.

        Returns the memory at each address and length in `peek`, as a debug probe would read it.
        """
        request = {
            "us": us,
            "feeds": feeds,
            "send": [line.hex() for line in self.send],
            "instant": self.instant,
            "grounded": list(self.grounded),
            "peek": peek,
        }
        self._process.send(json.dumps(request | more).encode() + b"\n", PATIENCE_S)
        reply = json.loads(self._process.read_line(PATIENCE_S))
        for sent, received, news in zip(self.send, self.received, reply["received"], strict=True):
            sent.clear()
            received.extend(bytes.fromhex(news))
        self.now_us, self.resets = reply["us"], reply["resets"]
        self.high, self.watched = reply["high"], reply["watched"]
        self.busy_us += reply["busy"]
        return bytes.fromhex(reply["peeked"])

    def take(self, line: int) -> bytes:
        """What the board has sent on a line since the last call."""
        data = bytes(self.received[line])
        self.received[line].clear()
        return data

    def expect(self, text: bytes) -> bytes:
        """Run until the console prints `text`, and take what it printed before."""
        console, deadline = self.received[CONSOLE], self.now_us + PATIENCE_US
        while text not in console:
            if self.now_us > deadline:
                raise TickguardError(f"{self.name} printed {bytes(console[-400:])!r}")
            self.run(5000, feeds=1)
        before, _, after = bytes(console).partition(text)
        console[:] = after
        return before

    def await_firmware(self) -> None:
        """Run until the firmware has started its watchdog, and no further: no tick has run."""
        self.expect(b"memory at ")
        self.memory = int(self.expect(b"\n"))
        if not self.watched:
            self.run(PATIENCE_US, feeds=1)

    def close(self) -> None:
        self._process.close(grace_s=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
