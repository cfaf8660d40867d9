"""The governor on a MicroPython board: one polled loop, a locked heap and a watchdog."""

from gc import collect
from typing import Any

from machine import WDT, Pin, Timer
from micropython import heap_lock, heap_unlock, kbd_intr
from utime import sleep_us, ticks_us

from tickguard.protocol import service, wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor, run_tick
from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.ports.board import diagnostics as diag
from tickguard.safety_mcu.ports.board.diagnostics import Diagnostics, record_tick
from tickguard.safety_mcu.ports.board.line import Line
from tickguard.safety_mcu.ports.board.viper import ptr8, ptr32

PERIOD_US = 1000
ATTEND_TICKS = 32
REPLIES_US = 130  # into a tick: a drive that senses for longer has had a burst of replies
BUSY_BYTES = 32  # are then read from the link, as if the rest had come a millisecond later
CTRL_C = 3
LONGEST_WATCHDOG_MS = 8000
FEED_MS = 100  # an STM32 takes a longer timeout only when next fed, and may have just 200 ms left

watchdog_timers: list[Any] = []  # a timer stops when it is collected


class Board:
    """`pins` names the e-stop input, the enable output and the LED.

    `interrupt` is Ctrl-C's code, or -1 where the console carries the link.
    """

    def __init__(
        self,
        governor: Governor,
        link: Line,
        drive: Drive,
        diagnostics: Diagnostics,
        pins: tuple[Any, Any, Any],
        interrupt: int,
    ) -> None:
        self.governor = governor
        self.link = link
        self.drive = drive
        self.diagnostics = diagnostics
        self.interrupt = interrupt
        self.estop = Pin(pins[0], Pin.IN, Pin.PULL_UP)  # only a closed loop to ground reads 0
        self.enable = Pin(pins[1], Pin.OUT, value=0)
        self.led = Pin(pins[2], Pin.OUT, value=0)
        # Taking a method from its object allocates, so do that once.
        self.receive = link.receive
        self.send = link.send
        self.sense = drive.sense
        self.actuate = drive.actuate

    def run(self, watchdog_ms: int) -> None:
        """Govern until asked for the REPL. After an error, the watchdog resets the board."""
        kbd_intr(self.interrupt)
        collect()
        self.feed = WDT(timeout=watchdog_ms).feed
        stats = self.diagnostics.stats
        stats[diag.BEGAN] = ticks_us()
        stats[diag.DUE] = stats[diag.BEGAN] + PERIOD_US & wire.WRAP
        try:
            heap_lock()
            self.govern(self.governor.m, stats)
        except KeyboardInterrupt:
            pass
        finally:
            self.enable(0)
            heap_unlock()
        self.led(0)
        self.link.close()
        self.drive.close()
        # A watchdog cannot be stopped. Feed it from a timer, which a soft reset ends.
        watchdog = WDT(timeout=LONGEST_WATCHDOG_MS)
        watchdog_timers.append(Timer(-1, period=FEED_MS, callback=lambda _: watchdog.feed()))
        kbd_intr(CTRL_C)

    def attend(self) -> None:
        """While bytecode runs, so do Ctrl-C and the USB stack."""
        m = self.governor.m
        # A stray Ctrl-C must not drop an arm that holds torque.
        kbd_intr(-1 if m[wire.POWER] else self.interrupt)
        if m[wire.STATE] == wire.DISARMED:
            self.led(m[wire.TICK] & 0x380 == 0)  # a flash a second
        else:
            self.led(m[wire.STATE] != wire.FAULT or m[wire.TICK] & 0x40)  # lit, or flickering

    @micropython.viper
    def govern(self, memory: Any, stats: ptr32) -> None:
        """Run each tick exactly once: a late one starts at once."""
        governor = self.governor
        diagnostics = self.diagnostics
        m = ptr32(memory)
        w = ptr32(governor.w)
        b = ptr32(governor.b)
        frames = ptr8(governor.frames)
        inbox = governor.inbox
        received = ptr8(inbox)
        outbox = ptr8(governor.outbox)
        history = ptr32(diagnostics.history)
        receive = self.receive
        send = self.send
        sense = self.sense
        actuate = self.actuate
        estop = self.estop
        feed = self.feed

        while not stats[diag.LEAVING]:
            power = m[wire.POWER]
            due = stats[diag.DUE]
            began = int(ticks_us())
            stats[diag.LAST_BUSY_US] = began - stats[diag.BEGAN] & wire.WRAP
            while began - due & wire.WRAP >= wire.HALF:
                sleep_us(due - began & wire.WRAP)
                began = int(ticks_us())
            m[at.MICROS] = stats[diag.BEGAN] = began
            m[wire.LATENESS] = began - due & wire.WRAP
            stats[diag.DUE] = due + PERIOD_US & wire.WRAP

            m[at.ESTOP] = int(estop())
            sense(memory)
            if stats[diag.INJECTED]:
                diagnostics.disturb(memory)
            if m[at.UNREAD] == 0:
                most = wire.RECEIVE_BYTES
                if not stats[service.BENCH] and int(ticks_us()) - began & wire.WRAP > REPLIES_US:
                    most = BUSY_BYTES
                m[at.UNREAD] = int(receive(inbox, most))
            count = int(run_tick(m, w, b, frames, received, outbox))
            actuate(memory)
            if m[wire.POWER] != power:
                self.enable(m[wire.POWER])

            if count or stats[diag.SENDING]:
                stats[diag.SENDING] = int(send(outbox, count))
            if m[at.ASKED] or stats[diag.UNANSWERED]:
                diagnostics.answer(m, w, stats)
            record_tick(m, stats, history)
            feed()
            if m[wire.POWER] != power or m[wire.TICK] & ATTEND_TICKS - 1 == 0:
                self.attend()
