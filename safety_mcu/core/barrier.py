"""Barrier: a step is kept only if the stop after it is clear. Otherwise the arm brakes instead.

Joints brake in step, so the step and its stop lie on one line in joint space. A joint that its
range holds back strays from that line by a known SLACK. docs/barriers.md has the whole argument.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.aim import aim_to_stop, plan_stop
from tickguard.safety_mcu.core.clearance import UNCHECKED, find_broken, spend_spares
from tickguard.safety_mcu.core.limit import limit
from tickguard.safety_mcu.core.line import cut_line, draw_line, size_up
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.obstacles import swell_obstacles
from tickguard.safety_mcu.core.speeding import find_speeding
from tickguard.safety_mcu.core.states import brake
from tickguard.safety_mcu.core.unload import give_back_strides

LONGEST_WAIT = 200  # ticks


@micropython.viper
def guard(b: ptr32, m: ptr32) -> None:
    """Check the step that `limit` has just made, and undo it if its stop is not clear."""
    before = 0 if m[at.QUIET] == m[at.WINDOW] else b[bar.FASTEST]
    culprit = int(check_step(b, m))
    waited = b[bar.WAITED]
    b[bar.WAITED] = waited + 1 if culprit == UNCHECKED and waited < LONGEST_WAIT else 0
    if culprit == 0:
        return

    if before <= b[bar.DITHER] and b[bar.FASTEST] <= b[bar.DITHER]:
        # The step is only rounding noise, too small to have a direction. Hold still this tick.
        for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
            word = at.JOINT + b[s + bar.JOINT] * at.STRIDE
            m[word + at.POSITION] = m[word + at.PREVIOUS]
        return
    for j in range(at.JOINT, m[at.JOINTS_END], at.STRIDE):
        m[j + at.POSITION] = m[j + at.PREVIOUS]
        m[j + at.PREVIOUS] = m[j + at.EARLIER]
    if b[bar.WAITED]:  # one tick of the last stop, and the next goes on with the check
        plan_stop(m)
        give_back_strides(m)
    else:
        brake(m, wire.CAUSE_BARRIER, culprit)
    aim_to_stop(m)
    limit(m, 1)


@micropython.viper
def check_step(b: ptr32, m: ptr32) -> int:
    """The CULPRIT of a rule or a speed limit that the step or its stop may break, or 0."""
    b[bar.UNLOADING] = int(m[wire.STATE] == wire.BRAKE)
    size_up(b, m)
    if b[bar.FASTEST] == 0:
        return 0
    if b[bar.SURVEYING]:
        return UNCHECKED
    if m[at.LISTED]:
        swell_obstacles(b, m)
    draw_line(b, m)
    cut_line(b)
    spend_spares(b)
    culprit = int(find_broken(b))
    return culprit if culprit else int(find_speeding(b, m[at.WINDOW]))
