"""Plays recorded inputs on the bare core. It is bundled, and runs on MicroPython as well."""

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor
from tickguard.safety_mcu.core.native import as_words, micropython, ptr8, ptr32
from tickguard.safety_mcu.core.report import copy_row

# A recorded tick is these words, then a word for each joint, then a word for each byte.
INPUT_BYTES = 0
INPUT_ESTOP = 1
INPUT_SENSED = 2
INPUT_WORDS = 3


@micropython.viper
def load_inputs(m: ptr32, inbox: ptr8, recorded: ptr32, word: int) -> int:
    """Write one tick's inputs. Return where the next tick's are."""
    count = recorded[word + INPUT_BYTES]
    m[at.ESTOP] = recorded[word + INPUT_ESTOP]
    if recorded[word + INPUT_SENSED]:
        m[wire.SENSED] = m[wire.TICK]
    word += INPUT_WORDS
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + wire.MEASURED] = recorded[word]
        word += 1
    if count:
        m[at.UNREAD] = count
        for place in range(count):
            inbox[place] = recorded[word + place]
    return word + count


def play(
    governor: Governor, recorded: bytearray, ticks: int, rows: bytearray, sent: bytearray
) -> int:
    """Fill `rows` with the trace and `sent` with the bytes sent; return how many those are.

    It allocates nothing, so it can run with the heap locked.
    """
    m = governor.m
    inputs = as_words(recorded)
    trace = as_words(rows)
    word = row = size = 0
    for _ in range(ticks):
        word = load_inputs(m, governor.inbox, inputs, word)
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
