"""The governor whose tick is machine code. It is the one that runs on Linux and in simulation."""

import ctypes
import time
import timeit
from array import array
from collections.abc import Sequence

from tickguard.protocol.errors import InputError
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.envelope import Envelope
from tickguard.safety_mcu.compiler.library import bind
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.governor import Governor

BUDGET_US = 200  # for the barriers: the rest of a tick is for the drives, and for waking late


class CompiledGovernor(Governor):
    def __init__(
        self, envelope: Sequence[int], first_tick: int = 0, library: ctypes.CDLL | None = None
    ) -> None:
        super().__init__(envelope, first_tick)
        self.m, self.b = array("I", self.m), array("I", self.b)
        memory = self.m, self.w, self.b, self.frames, self.inbox, self.outbox
        self.tick = bind("run_tick", *memory, library=library)  # type: ignore[method-assign]


def timely_governor(envelope: Envelope) -> CompiledGovernor:
    """One for real time. Raises `InputError` if this machine is too slow for the profile."""
    if (longest := barriers_us(envelope)) > BUDGET_US:
        raise InputError(
            f"{envelope.profile.name}: its barriers could take {longest:.0f} us of a tick on this "
            f"machine, of {BUDGET_US} at most; use fewer points, barriers or stop_pieces"
        )
    return CompiledGovernor(envelope.words)


def barriers_us(envelope: Envelope) -> float:
    """The most that they take of a tick here, by timing one piece of a stop there and back.

    A rule is dearest while its point approaches, as each does on one of the two ways. The other
    way costs more than the verdict, which is not timed. The quickest of many tries counts, since
    the machine's other work is no fault of the profile.
    """
    governor = CompiledGovernor(envelope.words)
    m, b = governor.m, governor.b
    if not b[bar.STAGES_END]:
        return 0
    for stage in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        b[stage + bar.RATE] = bar.MOST_COUNTS + (bar.MOST_COUNTS >> 8)
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.PREVIOUS] = m[j + at.LOWER] + m[j + at.UPPER] >> 1
    there, back = (bind("pose_stages", b, m, halves) for halves in (2, 0))
    locate = bind("locate_points", b)
    measure = bind("measure_planes", b), bind("measure_spheres", b)

    def there_and_back() -> None:
        for call in (there, locate, *measure, back, locate, *measure):
            call()

    back()
    locate()
    tries = timeit.repeat(there_and_back, timer=time.thread_time, repeat=30, number=1)
    return 1e6 * min(tries) * b[bar.PIECES]
