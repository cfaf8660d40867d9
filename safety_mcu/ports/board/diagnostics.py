"""What a board keeps for the host to ask about: its last ticks, and how long they took."""

from gc import collect, mem_free  # type: ignore[attr-defined]

from machine import WDT_RESET, reset_cause

from tickguard.protocol import service, wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, new_words
from tickguard.safety_mcu.core.report import begin_frame, copy_row
from tickguard.safety_mcu.ports.board.viper import ptr32

# Words of `stats`. It opens with the status words of `protocol.service`.
BEGAN = 12  # when the last tick started, in microseconds
DUE = 13  # and when the next one should
SENDING = 14  # bytes that the link has yet to send
LEAVING = 15
INJECTED = 16  # non-zero while a bench build is applying a disturbance
UNANSWERED = 17  # the question that waits for its answer, or 0
ASKED_ARGUMENT = 18
ASKED_SEQUENCE = 19
CAPACITY = 20  # rows
NEXT_ROW = 21
ROWS_LEFT = 22  # rows still to record after a latching cause
KEPT_ARMING = 23  # the arming that the rows belong to
ANSWERED = 24  # the sequence number of the STATE frame before the last answer
LAST_BUSY_US = 25  # of the tick before, to its very end
STATS_WORDS = 26

ENCODING_TICKS = 4  # of the longest frame
LEAST_ROWS = 4
MOST_ROWS = 400  # the host reads them one at a time


@micropython.viper
def record_tick(m: ptr32, stats: ptr32, history: ptr32) -> None:
    """Time a tick and, if armed, keep its row. Three quarters of the rows precede a fault."""
    busy_us = stats[LAST_BUSY_US]
    if stats[service.BUSY_US] < wire.HALF:
        stats[service.TIMED_TICKS] = stats[service.TIMED_TICKS] + 1
        stats[service.BUSY_US] = stats[service.BUSY_US] + busy_us
    if busy_us > stats[service.WORST_US]:
        stats[service.WORST_US] = busy_us
    if m[wire.LATENESS] > stats[service.LATEST_US]:
        stats[service.LATEST_US] = m[wire.LATENESS]

    capacity = stats[CAPACITY]
    if m[wire.ARMING] != stats[KEPT_ARMING]:
        stats[KEPT_ARMING] = m[wire.ARMING]
        stats[service.ROWS] = stats[NEXT_ROW] = 0
        stats[ROWS_LEFT] = capacity >> 2
    if stats[ROWS_LEFT] == 0:
        return
    if m[wire.STATE] == wire.FAULT or m[wire.STATE] == wire.DISARMED:
        stats[ROWS_LEFT] = 0
    elif m[wire.CAUSE] >= wire.CAUSE_HEARTBEAT:
        stats[ROWS_LEFT] = stats[ROWS_LEFT] - 1
    row = stats[NEXT_ROW]
    copy_row(m, history, row * (wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS]))
    row += 1
    if row > stats[service.ROWS]:
        stats[service.ROWS] = row
    if row == capacity:
        row = 0
    stats[NEXT_ROW] = row


@micropython.viper
def take_question(m: ptr32, w: ptr32, stats: ptr32) -> int:
    """Return 1 for a disturbance: once, however often it is repeated."""
    m[at.ASKED] = 0
    frame = m[at.INCOMING]
    question = stats[UNANSWERED] = w[frame + service.QUESTION]
    stats[ASKED_ARGUMENT] = w[frame + service.ARGUMENT]
    if question == service.LEAVE and m[wire.POWER] == 0:
        stats[LEAVING] = 1
    is_new = w[frame + wire.SEQUENCE] != stats[ASKED_SEQUENCE]
    stats[ASKED_SEQUENCE] = w[frame + wire.SEQUENCE]
    return int(question >= service.JAM and is_new)


@micropython.viper
def write_answer(m: ptr32, w: ptr32, stats: ptr32, history: ptr32) -> None:
    # An answer waits for a gap between STATE frames. A full line has none, so one answer
    # after each STATE frame may delay the next. The host repeats a question that is lost.
    if stats[ANSWERED] != m[at.TX_SEQUENCE] and m[at.TX_WAIT] < ENCODING_TICKS:
        m[at.TX_WAIT] = ENCODING_TICKS
    if m[at.TX_SIZE] or stats[SENDING] or m[at.TX_WAIT] < ENCODING_TICKS or stats[UNANSWERED] == 0:
        return
    stats[ANSWERED] = m[at.TX_SEQUENCE]
    end = at.REPORT_SLOT + wire.BODY
    if stats[UNANSWERED] != service.HISTORY:
        for word in range(service.STATUS_WORDS):
            w[end + word] = stats[word]
        end += service.STATUS_WORDS
    elif stats[ROWS_LEFT] == 0 and stats[ASKED_ARGUMENT] < stats[service.ROWS]:
        row = (stats[NEXT_ROW] + stats[ASKED_ARGUMENT]) % stats[service.ROWS]
        words = wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS]
        for word in range(words):
            w[end + word] = history[row * words + word]
        end += words
    begin_frame(m, w, wire.ANSWER, stats[ASKED_SEQUENCE], end)
    if stats[UNANSWERED] == service.STATUS and stats[ASKED_ARGUMENT]:
        for word in range(service.TIMED_TICKS, service.STATUS_WORDS):
            stats[word] = 0
    stats[UNANSWERED] = 0


class Diagnostics:
    """Answers the host's questions, between STATE frames. It never affects motion."""

    def __init__(self, m: ptr32, identity: tuple[int, ...]) -> None:
        """`identity` is the status words from FIRMWARE to BENCH.

        Make it last: its rows take up to half of the memory that is left, as far as that is in
        one piece.
        """
        collect()
        row_bytes = 4 * (wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS])
        rows = min(max(mem_free() // 2 // row_bytes, LEAST_ROWS), MOST_ROWS)
        while True:
            try:
                self.history = bytearray(rows * row_bytes)
                break
            except MemoryError:
                if rows == LEAST_ROWS:
                    raise
                rows -= 1
        stats = self.stats = new_words(STATS_WORDS)
        stats[CAPACITY] = rows
        stats[service.WATCHDOG_RESET] = int(reset_cause() == WDT_RESET)
        for word in range(2):
            stats[service.BOARD_FINGERPRINT + word] = m[at.FINGERPRINT + word]
        for word in range(len(identity)):
            stats[service.FIRMWARE + word] = identity[word]

    def inject(self, question: int, argument: int) -> None:
        """Only a bench build takes disturbances."""

    def disturb(self, m: ptr32) -> None:
        """Apply the disturbances, after the drive has sensed."""

    @micropython.viper
    def answer(self, m: ptr32, w: ptr32, stats: ptr32) -> None:
        if m[at.ASKED] and int(take_question(m, w, stats)):
            self.inject(stats[UNANSWERED], stats[ASKED_ARGUMENT])
        write_answer(m, w, stats, self.history)
