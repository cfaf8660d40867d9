"""The Linux governor's own record of every tick."""

import contextlib
import queue
import threading
from array import array
from collections.abc import Callable, MutableSequence, Sequence
from pathlib import Path

from tickguard.protocol import wire
from tickguard.safety_mcu.core import memory as at

BLOCK_TICKS = 100
MAX_BLOCKS = 600  # a minute of backlog; beyond it rows are dropped, and no tick is delayed


def row_reader(
    joints: int, first: int = at.JOINT
) -> Callable[[MutableSequence[int]], Sequence[int]]:
    """A function from the governor's memory to its trace row. The joints start at `first`."""
    starts = range(first, first + joints * at.STRIDE, at.STRIDE)
    blocks = [slice(j, j + wire.JOINT_WORDS) for j in starts]

    def read(m: MutableSequence[int]) -> Sequence[int]:
        row = m[: wire.STATUS_WORDS]
        for block in blocks:
            row += m[block]
        return row

    return read


class RowLog:
    """Appends rows to a file from a thread of its own, so that the disk never holds up a tick.

    `path` is a new file, or a symbolic link that a daemon points at one file after another.
    """

    def __init__(self, path: Path, joints: int) -> None:
        if not path.is_symlink():
            path.touch(exist_ok=False)
        self._path = path.absolute()
        self._row = row_reader(joints)
        self._block = array("I")
        self._ticks = 0
        self._blocks: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="rows", daemon=True)
        self._thread.start()

    def add(self, m: MutableSequence[int]) -> None:
        self.add_row(self._row(m))

    def add_row(self, row: Sequence[int]) -> None:
        self._block.extend(row)
        self._ticks += 1
        if self._ticks % BLOCK_TICKS == 0:
            if self._blocks.qsize() < MAX_BLOCKS:
                self._blocks.put(self._block.tobytes())
            del self._block[:]

    def close(self) -> None:
        self._blocks.put(self._block.tobytes())
        self._blocks.put(None)
        self._thread.join()

    def _write(self) -> None:
        for block in iter(self._blocks.get, None):
            with contextlib.suppress(OSError), self._path.open("ab", buffering=0) as file:
                size = file.tell()
                if file.write(block) < len(block):
                    file.truncate(size)  # the disk is full, and later rows would be out of step
