"""Plays a tape of inputs on the bare core. It is bundled, and runs on MicroPython as well."""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.native import as_words, micropython, ptr8, ptr32
from tickguard.safety_mcu.core.report import copy_row

# A tick on the tape is these words, then a word for each joint, then a word for each byte.
CUE_BYTES = 0
CUE_ESTOP = 1
CUE_SENSED = 2
CUE_WORDS = 3


@micropython.viper
def cue(m: ptr32, inbox: ptr8, tape: ptr32, word: int) -> int:
    """Write one tick's inputs. Return where the next tick's are."""
    count = tape[word + CUE_BYTES]
    m[at.ESTOP] = tape[word + CUE_ESTOP]
    if tape[word + CUE_SENSED]:
        m[wire.SENSED] = m[wire.TICK]
    word += CUE_WORDS
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + wire.MEASURED] = tape[word]
        word += 1
    if count:
        m[at.UNREAD] = count
        for place in range(count):
            inbox[place] = tape[word + place]
    return word + count


def play(governor: Governor, tape: bytearray, ticks: int, rows: bytearray, sent: bytearray) -> int:
    """Fill `rows` with the trace and `sent` with the bytes sent; return how many those are.

    It allocates nothing, so it can run with the heap locked.
    """
    m = governor.m
    cues = as_words(tape)
    trace = as_words(rows)
    word = row = size = 0
    for _ in range(ticks):
        word = cue(m, governor.inbox, cues, word)
        count = governor.tick()
        row = copy_row(m, trace, row)
        if count:
            size = append(sent, size, governor.outbox, count)
    return size


@micropython.viper
def append(sent: ptr8, size: int, outbox: ptr8, count: int) -> int:
    for place in range(count):
        sent[size + place] = outbox[place]
    return size + count
