"""What a board keeps for the host to ask about: its last ticks, and how long they took."""

from gc import collect, mem_free  # type: ignore[attr-defined]

from machine import WDT_RESET, reset_cause

from tickguard.protocol import service as asks
from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.native import micropython, new_words
from tickguard.safety_mcu.core.report import begin_frame
from tickguard.safety_mcu.ports.board.viper import ptr32

# Words of `books`. It opens with the status words of `protocol.service`.
BEGAN = 12  # when the last tick started, in microseconds
DUE = 13  # and when the next one should
SENDING = 14  # bytes that the link has yet to send
LEAVING = 15
INJECTED = 16  # non-zero while a bench build has a disturbance to play
OWED = 17  # the question that waits for its answer, or 0
OWED_ARGUMENT = 18
OWED_SEQUENCE = 19
CAPACITY = 20  # rows
NEXT_ROW = 21
AFTERMATH = 22  # rows still to keep, once a fault's cause has come
KEPT_ARMING = 23  # the arming that the rows belong to
ANSWERED = 24  # the sequence number of the STATE frame before the last answer
BOOK_WORDS = 25

ENCODING_TICKS = 4  # of the longest frame
MOST_ROWS = 400  # the host reads them one at a time


@micropython.viper
def keep_books(m: ptr32, books: ptr32, history: ptr32, busy_us: int) -> None:
    """Time a tick and, if armed, keep its row. Three quarters of the rows precede a fault."""
    if books[asks.BUSY_US] < wire.HALF:
        books[asks.TIMED_TICKS] = books[asks.TIMED_TICKS] + 1
        books[asks.BUSY_US] = books[asks.BUSY_US] + busy_us
    if busy_us > books[asks.WORST_US]:
        books[asks.WORST_US] = busy_us
    if m[wire.LATENESS] > books[asks.LATEST_US]:
        books[asks.LATEST_US] = m[wire.LATENESS]

    capacity = books[CAPACITY]
    if m[wire.ARMING] != books[KEPT_ARMING]:
        books[KEPT_ARMING] = m[wire.ARMING]
        books[asks.ROWS] = books[NEXT_ROW] = 0
        books[AFTERMATH] = capacity >> 2
    if books[AFTERMATH] == 0:
        return
    if m[wire.STATE] == wire.FAULT or m[wire.STATE] == wire.DISARMED:
        books[AFTERMATH] = 0
    elif m[wire.CAUSE] >= wire.CAUSE_HEARTBEAT:
        books[AFTERMATH] = books[AFTERMATH] - 1
    row = books[NEXT_ROW]
    # As `report.copy_row`, in a third of the time: four words at once, by moving pointers.
    source = m
    words = wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS]
    target = ptr32(int(history) + 4 * row * words)
    for _ in range(wire.STATUS_WORDS + 3 >> 2):
        target[0] = source[0]
        target[1] = source[1]
        target[2] = source[2]
        target[3] = source[3]
        source = ptr32(int(source) + 16)
        target = ptr32(int(target) + 16)
    source = ptr32(int(m) + 4 * at.JOINT)
    target = ptr32(int(history) + 4 * (row * words + wire.STATUS_WORDS))
    for _ in range(m[at.JOINTS]):
        target[wire.COMMAND] = source[wire.COMMAND]
        target[wire.FRACTION] = source[wire.FRACTION]
        target[wire.MEASURED] = source[wire.MEASURED]
        target[wire.LIMITED] = source[wire.LIMITED]
        source = ptr32(int(source) + 4 * at.STRIDE)
        target = ptr32(int(target) + 4 * wire.JOINT_WORDS)
    row += 1
    if row > books[asks.ROWS]:
        books[asks.ROWS] = row
    if row == capacity:
        row = 0
    books[NEXT_ROW] = row


class Desk:
    """Answers the host's questions, between STATE frames. It has no say in any motion."""

    def __init__(self, m: ptr32, identity: tuple[int, ...]) -> None:
        """`identity` is the status words from FIRMWARE to BENCH.

        Make it last: its rows take up to half of the memory that is left.
        """
        collect()
        row_bytes = 4 * (wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS])
        rows = min(max(mem_free() // 2 // row_bytes, 4), MOST_ROWS)
        self.history = bytearray(rows * row_bytes)
        books = self.books = new_words(BOOK_WORDS)
        books[CAPACITY] = rows
        books[asks.WATCHDOG_RESET] = int(reset_cause() == WDT_RESET)
        for word in range(2):
            books[asks.BOARD_FINGERPRINT + word] = m[at.FINGERPRINT + word]
        for word in range(len(identity)):
            books[asks.FIRMWARE + word] = identity[word]

    def inject(self, question: int, argument: int) -> None:
        """Only a bench build takes disturbances."""

    def disturb(self, m: ptr32) -> None:
        """Play them, once the drive has sensed."""

    @micropython.viper
    def attend(self, m: ptr32, w: ptr32, books: ptr32) -> None:
        if m[at.ASKED]:
            m[at.ASKED] = 0
            frame = m[at.INCOMING]
            question = w[frame + asks.QUESTION]
            argument = w[frame + asks.ARGUMENT]
            if question == asks.LEAVE and m[wire.POWER] == 0:
                books[LEAVING] = 1
            if question >= asks.JAM and w[frame + wire.SEQUENCE] != books[OWED_SEQUENCE]:
                self.inject(question, argument)  # once, however often it is repeated
            books[OWED] = question
            books[OWED_ARGUMENT] = argument
            books[OWED_SEQUENCE] = w[frame + wire.SEQUENCE]
        # An answer waits for a gap between STATE frames. On a full line there is none, so the
        # first after each may hold the next back. One that is lost is asked for again.
        if books[ANSWERED] != m[at.TX_SEQUENCE] and m[at.TX_WAIT] < ENCODING_TICKS:
            m[at.TX_WAIT] = ENCODING_TICKS
        if m[at.TX_SIZE] or books[SENDING] or m[at.TX_WAIT] < ENCODING_TICKS or books[OWED] == 0:
            return
        books[ANSWERED] = m[at.TX_SEQUENCE]
        end = at.REPORT_SLOT + wire.BODY
        if books[OWED] != asks.HISTORY:
            for word in range(asks.STATUS_WORDS):
                w[end + word] = books[word]
            end += asks.STATUS_WORDS
        elif books[AFTERMATH] == 0 and books[OWED_ARGUMENT] < books[asks.ROWS]:
            row = (books[NEXT_ROW] + books[OWED_ARGUMENT]) % books[asks.ROWS]
            words = wire.STATUS_WORDS + wire.JOINT_WORDS * m[at.JOINTS]
            history = ptr32(self.history)
            for word in range(words):
                w[end + word] = history[row * words + word]
            end += words
        begin_frame(m, w, wire.ANSWER, books[OWED_SEQUENCE], end)
        if books[OWED] == asks.STATUS and books[OWED_ARGUMENT]:
            for word in range(asks.TIMED_TICKS, asks.STATUS_WORDS):
                books[word] = 0
        books[OWED] = 0
