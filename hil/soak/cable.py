"""A USB serial cable as a process: its port is there for as long as it lives.

Usage: cable.py DESCRIPTOR PORT. It joins an inherited terminal to a new one, linked as PORT.
"""

import os
import select
import sys
import termios
import tty
from contextlib import suppress
from pathlib import Path

PRIORITY = 50  # as the kernel's threaded interrupts


def main() -> None:
    far, port = int(sys.argv[1]), Path(sys.argv[2])
    near, device = os.openpty()
    tty.setraw(device)
    termios.tcflush(far, termios.TCIFLUSH)
    other_end = {near: far, far: near}
    for end in other_end:
        os.set_blocking(end, False)
    with suppress(AttributeError, OSError):  # macOS has no such call
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    port.symlink_to(os.ttyname(device))
    while 0 not in (ready := select.select([0, near, far], [], [])[0]):  # 0: the parent has gone
        for end in ready:
            with suppress(BlockingIOError):  # what nobody reads is lost, as on a wire
                os.write(other_end[end], os.read(end, 4096))


if __name__ == "__main__":
    main()
