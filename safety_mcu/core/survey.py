"""Survey: in the first ticks of an arming, how near each rule the arm stands.

An arm that is armed in a rule's band, or inside it, is held only to what it has.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core import memory as at
from tickguard.safety_mcu.core.clearance import gap
from tickguard.safety_mcu.core.kinematics import place_links
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.separation import search

TRIES = 8  # searches for one rule


@micropython.viper
def survey(b: ptr32, m: ptr32) -> None:
    """In every armed tick. While SURVEYING is set, no step is taken."""
    armed_anew = int(m[wire.ARMING] != b[bar.ARMING])
    b[bar.SURVEYING] = armed_anew | b[bar.UNSURVEYED]
    if b[bar.SURVEYING] == 0:
        return
    b[bar.ARMING] = m[wire.ARMING]
    # The last line is taken to be this pose, with the arm exactly on it and nothing to allow for.
    for s in range(bar.STAGES, b[bar.STAGES_END], bar.STAGE_WORDS):
        pose = m[at.JOINT + b[s + bar.JOINT] * at.STRIDE + at.POSITION]
        b[s + bar.START] = b[s + bar.END] = b[s + bar.LAST_MEASURED] = pose
        b[s + bar.SLACK] = b[s + bar.TRAIL] = b[s + bar.DOUBT] = 0
        b[s + bar.LAST_DROOP] = bar.MOST_COUNTS
    place_links(b, bar.LINE_POSE, bar.START, 0)
    b[bar.SHARE] = b[bar.UNSURVEYED] = 0
    b[bar.WORK] = b[bar.MOST_WORK] - b[bar.SPENT]
    for g in range(b[bar.FIXED], b[bar.GROUPS_END], bar.GROUP_WORDS):
        for r in range(b[g + bar.RULES], b[g + bar.RULES_END], bar.RULE_WORDS):
            if armed_anew:
                b[r + bar.TRIES] = TRIES
            if b[r + bar.TRIES] and b[bar.WORK] > (bar.SEARCH_WORK if b[r + bar.OTHER] else 0):
                survey_rule(b, g, r)
            if b[r + bar.TRIES]:
                b[bar.UNSURVEYED] = 1


@micropython.viper
def survey_rule(b: ptr32, g: int, r: int) -> None:
    """Set its SPARE and SOFT. The gap may understate, so SOFT goes no lower than is shown."""
    noise = b[g + bar.NOISE] >> 1
    band = b[bar.BAND] + bar.ZERO
    b[bar.WORK] = b[bar.WORK] - 1
    b[bar.NEAREST] = 0
    if b[r + bar.OTHER]:
        b[bar.WORK] = b[bar.WORK] - bar.SEARCH_WORK
        search(b, g, r, bar.LINE_POSE)
    soft = int(gap(b, g, r, b[r + bar.SOLID], bar.LINE_POSE)) - noise + bar.ZERO
    spare = soft - band
    b[r + bar.SPARE] = spare << bar.FINE_BITS if spare > 0 else 0
    shown = b[bar.NEAREST] - (b[r + bar.LEAST] - bar.ZERO) - 2 * noise + bar.ZERO
    tries = 0
    if soft < band and soft < shown and b[bar.NEAREST]:
        soft = shown
        tries = b[r + bar.TRIES] - 1
    b[r + bar.TRIES] = tries
    b[r + bar.SOFT] = soft
