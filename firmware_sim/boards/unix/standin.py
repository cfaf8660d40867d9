"""Runs under MicroPython: `machine`, `utime` and `gc` for a Nucleo's `main.py`, in virtual time.

It takes only the arguments that the stm32 port takes, and fails where that port would stall a
tick. `boards.machine.Machine` is at the other end of standard input and output. The firmware
runs with its heap locked, so each call from its loop unlocks the heap for the stand-in's own use.

Nothing here can reset a loop that hangs. For that, use the emulated Pico.
"""

import builtins
import json
import sys
from gc import collect as collect

from micropython import heap_lock, heap_unlock
from uctypes import bytes_at

WRAP = 0x3FFFFFFF
UPTIME_US = WRAP - 1_500_000  # the unix port's own clock never wraps
LINES = {1: 0, 6: 1, 2: 0, 5: 1}  # by UART number, of either Nucleo
CONSOLE = 2
PWRON_RESET, WDT_RESET = 1, 3


class Wires:
    """Everything outside the firmware."""

    def __init__(self) -> None:
        self.now = 0
        self.watched = False
        self.incoming = [b"", b"", b""]
        self.outgoing = [b"", b"", b""]
        self.high: set[str] = set()
        self.listen()

    def listen(self) -> None:
        line = sys.stdin.readline()
        if not line:
            sys.exit()
        request = self.request = json.loads(line)
        self.until = self.now + request["us"]
        self.feeds = request["feeds"] or WRAP
        for index, data in enumerate(request["send"]):
            self.incoming[index] += bytes.fromhex(data)

    def checkpoint(self) -> None:
        self.feeds -= 1
        if self.feeds and self.now < self.until:
            return
        reply = {
            "us": self.now,
            "received": [data.hex() for data in self.outgoing],
            "high": list(self.high),
            "watched": self.watched,
            "busy": [],
            "resets": 0,
            "peeked": "".join(bytes_at(*place).hex() for place in self.request["peek"]),
        }
        self.outgoing = [b"", b"", b""]
        sys.stdout.write(json.dumps(reply) + "\n")
        self.listen()


wires = Wires()


class Pin:
    IN, OUT, PULL_UP = 0, 1, 1

    def __init__(self, name: str, mode: int, pull: "int | None" = None, *, value: int = 0) -> None:
        self.name, self.mode, self.pull = name, mode, pull
        if mode == Pin.OUT:
            (wires.high.add if value else wires.high.discard)(name)

    def value(self, level: "int | None" = None) -> int:
        if self.mode == Pin.IN:
            return int(self.pull == Pin.PULL_UP and self.name not in wires.request["grounded"])
        if level is not None:
            heap_unlock()
            (wires.high.add if level else wires.high.discard)(self.name)
            heap_lock()
        return int(self.name in wires.high)

    __call__ = value


class UART:
    def __init__(self, number: int, baudrate: int, *, timeout: int = 0, rxbuf: int = 64) -> None:
        self.line, self.baud = LINES[number], baudrate

    def any(self) -> int:
        return len(wires.incoming[self.line])

    def readinto(self, buffer: bytearray, count: int) -> None:
        assert count <= self.any(), "this read would wait"
        heap_unlock()
        data = wires.incoming[self.line]
        buffer[:count], wires.incoming[self.line] = data[:count], data[count:]
        heap_lock()

    def write(self, buffer: bytearray, start: int, count: int) -> None:
        heap_unlock()
        wires.outgoing[self.line] += bytes(buffer[start : start + count])
        if not wires.request["instant"]:
            wires.now += count * 10_000_000 // self.baud
        heap_lock()


class WDT:
    def __init__(self, *, timeout: int) -> None:
        self.timeout_us, self.fed = timeout * 1000, wires.now
        wires.watched = True
        wires.checkpoint()

    def feed(self) -> None:
        heap_unlock()
        assert wires.now - self.fed < self.timeout_us, "the watchdog would have reset the board"
        self.fed = wires.now
        wires.checkpoint()
        heap_lock()


class Timer:
    def __init__(self, number: int, *, period: int, callback: object) -> None:
        sys.exit()  # the firmware has left for the REPL


def reset_cause() -> int:
    return PWRON_RESET


def ticks_us() -> int:
    return UPTIME_US + wires.now & WRAP


def sleep_us(us: int) -> None:
    wires.now += us


def sleep_ms(ms: int) -> None:
    wires.now += 1000 * ms


def mem_free() -> int:
    return int(sys.argv[2])  # what the board has to spare


def threshold(allocated: int) -> None:
    """Nothing is loaded here as it is on a board."""


def to_console(*values: object) -> None:
    wires.outgoing[CONSOLE] += " ".join(map(str, values)).encode() + b"\r\n"


sys.modules["machine"] = sys.modules["utime"] = sys.modules["gc"] = __import__("__main__")
sys.path[0] = sys.argv[1]
builtins.print = to_console  # type: ignore[assignment]
__import__("main")
