"""Ask the operating system for real time. Every part is optional, and macOS has none of them."""

import contextlib
import ctypes
import gc
import os
import threading
from pathlib import Path

PRIORITY = 80  # above the kernel's threaded interrupts, at 50
MCL_CURRENT, MCL_ONFAULT = 1, 4
CORES_TO_PIN = 4  # with fewer, moving to a free core is worth more than a warm cache


def claim_real_time(priority: int = PRIORITY) -> list[str]:
    """Request each feature, and list those that were granted. Priority 0 asks for none."""
    gc.collect()
    gc.freeze()  # the loop makes no cycles, and what is there need not be searched again
    granted = []
    missing = (AttributeError, OSError)
    with contextlib.suppress(*missing):
        if priority:
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
            granted.append(f"SCHED_FIFO {priority}")
            _lift_other_threads(max(priority - 1, 1))
    with contextlib.suppress(*missing):
        if ctypes.CDLL(None).mlockall(MCL_CURRENT | MCL_ONFAULT) == 0:
            granted.append("locked memory")
    with contextlib.suppress(*missing):
        cores = sorted(os.sched_getaffinity(0))
        if len(cores) >= CORES_TO_PIN:
            os.sched_setaffinity(0, cores[-1:])
            granted.append(f"core {cores[-1]}")
    with contextlib.suppress(*missing):
        Path("/proc/self/timerslack_ns").write_text("1")  # without a priority it is 50 us
    return granted


def _lift_other_threads(priority: int) -> None:
    """One that lost its core while it held Python's lock would hold up the loop until its turn."""
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        if thread.native_id:
            os.sched_setscheduler(thread.native_id, os.SCHED_FIFO, os.sched_param(priority))
