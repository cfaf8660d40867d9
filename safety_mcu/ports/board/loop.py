"""The governor on a MicroPython board: one polled loop, a locked heap and a watchdog."""

from gc import collect
from typing import Any

from machine import WDT, Pin, Timer
from micropython import heap_lock, heap_unlock, kbd_intr
from utime import sleep_us, ticks_us

from tickguard.protocol import service as asks
from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor, run_tick
from tickguard.safety_mcu.core.native import micropython
from tickguard.safety_mcu.drives.base import Drive
from tickguard.safety_mcu.ports.board import diagnostics as desk
from tickguard.safety_mcu.ports.board.diagnostics import Desk, keep_books
from tickguard.safety_mcu.ports.board.line import Line
from tickguard.safety_mcu.ports.board.viper import ptr8, ptr32

PERIOD_US = 1000
TICKS_IN_A_ROW = 32  # then bytecode runs, and with it Ctrl-C, the USB stack and the LED
SWITCH_BYTES = 28  # for a tick that starts a chunk, and the one before, which may leave it some
KNOT_BYTES = 64  # for one that passes a knot, which every other tick may do
GUARDED_BYTES = 36  # for one that checks barriers, and also passes a knot or encodes a frame
REPLIES_US = 200  # into a tick: a drive that senses for longer has had a burst of replies
CTRL_C = 3
LONGEST_WATCHDOG_MS = 8000
FEED_MS = 100  # an STM32 takes a longer timeout only when next fed, and may have just 200 ms left

feeders: list[Any] = []  # a timer stops when it is collected


class Board:
    """`pins` names the e-stop input, the enable output and the LED.

    `interrupt` is Ctrl-C's code, or -1 where the console carries the link. If `rationed`, a tick
    with much else to do leaves bytes on the line, as if they had come a millisecond later, and
    leaves real drives to the next tick: they keep a slower pace of their own.
    """

    def __init__(
        self,
        governor: Governor,
        link: Line,
        drive: Drive,
        service: Desk,
        pins: tuple[Any, Any, Any],
        interrupt: int,
        rationed: int,
    ) -> None:
        self.governor = governor
        self.link = link
        self.drive = drive
        self.service = service
        self.interrupt = interrupt
        self.rationed = rationed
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
        books = self.service.books
        books[desk.BEGAN] = ticks_us()
        books[desk.DUE] = books[desk.BEGAN] + PERIOD_US & wire.WRAP
        try:
            heap_lock()
            self.govern()
        except KeyboardInterrupt:
            pass
        finally:
            self.enable(0)
            heap_unlock()
        self.led(0)
        self.link.close()
        self.drive.close()
        # A watchdog cannot be stopped. Feed it from a timer, which no soft reset outlives.
        watchdog = WDT(timeout=LONGEST_WATCHDOG_MS)
        feeders.append(Timer(-1, period=FEED_MS, callback=lambda _: watchdog.feed()))
        kbd_intr(CTRL_C)

    def govern(self) -> None:
        m = self.governor.m
        books = self.service.books
        while not books[desk.LEAVING]:
            self.run_ticks(m, books)
            # A stray Ctrl-C must not drop an arm that holds torque.
            kbd_intr(-1 if m[wire.POWER] else self.interrupt)
            if m[wire.STATE] == wire.DISARMED:
                self.led(m[wire.TICK] & 0x380 == 0)  # a flash a second
            else:
                self.led(m[wire.STATE] != wire.FAULT or m[wire.TICK] & 0x40)  # lit, or flickering

    @micropython.viper
    def run_ticks(self, memory: Any, books: ptr32) -> None:
        """Run each tick exactly once: a late one starts at once. Return early if power changes."""
        governor = self.governor
        service = self.service
        m = ptr32(memory)
        w = ptr32(governor.w)
        b = ptr32(governor.b)
        frames = ptr8(governor.frames)
        inbox = governor.inbox
        outbox = governor.outbox
        history = ptr32(service.history)
        receive = self.receive
        send = self.send
        sense = self.sense
        actuate = self.actuate
        estop = self.estop
        feed = self.feed
        rationed = int(self.rationed)
        power = m[wire.POWER]

        for _ in range(TICKS_IN_A_ROW):
            due = books[desk.DUE]
            began = int(ticks_us())
            busy = began - books[desk.BEGAN] & wire.WRAP  # of the tick before, to its very end
            while began - due & wire.WRAP >= wire.HALF:
                sleep_us(due - began & wire.WRAP)
                began = int(ticks_us())
            m[at.MICROS] = books[desk.BEGAN] = began
            m[wire.LATENESS] = began - due & wire.WRAP
            books[desk.DUE] = due + PERIOD_US & wire.WRAP

            most = wire.RECEIVE_BYTES
            driving = 1
            if rationed and m[wire.STATE] == wire.TRACK:
                start = w[m[at.WAITING] + wire.CHUNK_START] - (m[at.WINDOW] >> 1)
                if m[wire.PENDING] and start - m[wire.TICK] & wire.WRAP <= 2:
                    most = SWITCH_BYTES
                elif m[at.PHASE] + w[m[at.RUNNING] + wire.CHUNK_RATE] >> wire.PHASE_BITS:
                    most = KNOT_BYTES
                if most < wire.RECEIVE_BYTES:
                    driving = books[asks.BENCH]
                if b[bar.STAGES_END] and most > SWITCH_BYTES:
                    busy_too = m[at.TX_SIZE] != 0 or m[at.TX_WAIT] == 0 or most == KNOT_BYTES
                    most = GUARDED_BYTES if busy_too else most

            m[at.ESTOP] = int(estop())
            if driving:
                sense(memory)
                real = books[asks.BENCH] == 0 and m[wire.STATE] == wire.TRACK
                if real and int(ticks_us()) - began & wire.WRAP > REPLIES_US:
                    most = SWITCH_BYTES
                    driving = 0
            if books[desk.INJECTED]:
                service.disturb(memory)
            if m[at.UNREAD] == 0:
                m[at.UNREAD] = int(receive(inbox, most))
            count = int(run_tick(m, w, b, frames, ptr8(inbox), ptr8(outbox)))
            if driving:
                actuate(memory)
            if m[wire.POWER] != power:
                self.enable(m[wire.POWER])

            if count or books[desk.SENDING]:
                books[desk.SENDING] = int(send(outbox, count))
            if m[at.ASKED] or books[desk.OWED]:
                service.attend(m, w, books)
            keep_books(m, books, history, busy)
            feed()
            if m[wire.POWER] != power or books[desk.LEAVING]:
                return
