"""A bare real-time process on one core. What holds it up is the machine, and no code of ours.

Usage: witness.py CORE. Asked on its standard input, it prints what it has seen as JSON, and ends.
"""

import gc
import json
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

PRIORITY = 99  # above the governor, whose own work must not count as a stall
PERIOD_MS = 1
LEAST_STALL_MS = 2
STEAL_PERIOD_MS = 50


def now_ms() -> float:
    return time.monotonic() * 1000


def stolen_ms(core: int) -> float:
    """For how long the hypervisor has run others while this core had work, as far as it tells."""
    lines = Path("/proc/stat").read_bytes().splitlines()
    fields = next(line for line in lines if line.startswith(b"cpu%d " % core)).split()
    return int(fields[8]) * 1000 / os.sysconf("SC_CLK_TCK")


def main() -> None:
    core = int(sys.argv[1])
    gc.disable()
    os.sched_setaffinity(0, [core])
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))
    stalls, steal = [], [(now_ms(), stolen_ms(core))]
    woke, asked = now_ms(), False
    while not asked:
        asked = bool(select.select([0], [], [], PERIOD_MS / 1000)[0])
        due, woke = woke + PERIOD_MS, now_ms()
        if woke - due > LEAST_STALL_MS:
            stalls.append((due, woke))
        if woke - steal[-1][0] > STEAL_PERIOD_MS:
            steal.append((woke, stolen_ms(core)))
    print(json.dumps({"stalls": stalls, "steal": steal}))


if __name__ == "__main__":
    main()
