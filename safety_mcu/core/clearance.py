"""Clearance: whether each rule is kept along the line, and by the arm that follows it.

Only the rules that are due are checked, with only so much work in a tick. When that runs out the
step is refused, which is always safe.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core.kinematics import dot, lowest_at, turned
from tickguard.safety_mcu.core.line import place_line
from tickguard.safety_mcu.core.native import micropython, ptr32
from tickguard.safety_mcu.core.separation import carry, copy, reach_behind, search
from tickguard.safety_mcu.core.travel import bend, travel

UNCHECKED = wire.WRAP  # a culprit that names nothing: there was no time to check the step
SOON = 4  # ticks: a rule that would be due again by then is worth a search


@micropython.viper
def spend_spares(b: ptr32) -> None:
    """Take the line's SHIFT from each rule's SPARE, and what its obstacle has swollen by."""
    b[bar.DUE] = 0
    for g in range(b[bar.GROUPS], b[bar.GROUPS_END], bar.GROUP_WORDS):
        used = int(travel(b, g, bar.SHIFT))
        due = 0
        live = b[g + bar.LIVE]
        for r in range(b[g + bar.RULES], b[g + bar.RULES_END], bar.RULE_WORDS):
            spare = b[r + bar.SPARE] - used
            if live:
                spare -= b[b[r + bar.OTHER] + bar.LOSS]
            if spare <= 0:
                spare = 0
                due = used + 1
                b[bar.DUE] = b[bar.DUE] + 1
            b[r + bar.SPARE] = spare
        b[g + bar.USED] = due


@micropython.viper
def find_broken(b: ptr32) -> int:
    """The CULPRIT of the first rule that the line may break, or 0."""
    b[bar.WORK] = b[bar.MOST_WORK] - b[bar.SPENT]
    for g in range(b[bar.GROUPS], b[bar.GROUPS_END], bar.GROUP_WORDS):
        if b[g + bar.USED] == 0 or int(travel(b, g, bar.SPEED)) == 0:
            continue
        if b[bar.WORK] < bar.GROUP_WORK:
            return UNCHECKED
        place_line(b)
        set_allowances(b, g)
        for r in range(b[g + bar.RULES], b[g + bar.RULES_END], bar.RULE_WORDS):
            if b[r + bar.SPARE] == 0:
                culprit = int(check_rule(b, g, r))
                if culprit:
                    return culprit
    return 0


@micropython.viper
def set_allowances(b: ptr32, g: int) -> None:
    """A path sags from its chord by an eighth of its bend, and less near the chord's start.

    If the chord rises by half the bend, the path never falls below its start.
    """
    b[bar.WORK] = b[bar.WORK] - bar.GROUP_WORK
    bent = (int(bend(b, g, bar.LENGTH, bar.ARM)) >> bar.FINE_BITS) + 1
    share = b[bar.SHARE] if b[bar.SHARE] < 1024 else 1024
    slack = (int(travel(b, g, bar.SLACK)) >> bar.FINE_BITS) + 1
    b[bar.SAG] = (bent * share >> bar.SHARE_BITS + 1) + 1
    b[bar.CLIMB] = (bent + b[g + bar.NOISE] >> 1) + 1 + slack
    b[bar.MARGIN] = slack + int(bend(b, g, bar.TRAIL, bar.LEVER)) // (6 << bar.FINE_BITS) + 1
    b[bar.CORNER] = (int(travel(b, g, bar.TRAIL)) >> bar.FINE_BITS) + 1
    b[bar.UNSURE] = int(travel(b, g, bar.DOUBT)) >> bar.FINE_BITS


@micropython.viper
def check_rule(b: ptr32, g: int, r: int) -> int:
    """Check each piece, and search for a better direction where that may help. Return a culprit."""
    b[bar.DUE] = b[bar.DUE] - 1
    owed = b[bar.DUE] * (b[bar.PIECES] + bar.ARM_WORK + bar.GROUP_WORK) + 2 * bar.SEARCH_WORK
    least = bar.ZERO
    if b[g + bar.LIVE]:
        reach_behind(b, r)
    for pose in range(bar.LINE_POSE, b[bar.LINE_END], bar.FRAME_WORDS):
        if b[bar.WORK] < bar.CHECK_WORK:
            return UNCHECKED
        spare = int(judge(b, g, r, pose))
        rounds = bar.ROUNDS if b[r + bar.OTHER] else 0
        wanted = SOON * (b[g + bar.USED] >> bar.FINE_BITS) + 1 if b[bar.WORK] > owed else 0
        while rounds and spare < wanted:
            if b[bar.WORK] < bar.SEARCH_WORK + bar.CHECK_WORK:
                return UNCHECKED
            spare = int(improve(b, g, r, pose, spare))
            wanted = 0
            rounds -= 1
        if spare < 0:
            return b[r + bar.CULPRIT]
        least = spare if spare < least else least
    b[r + bar.SPARE] = least << bar.FINE_BITS
    if least and b[g + bar.LIVE]:
        b[r + bar.DISTANCE] = bar.UNKNOWN
    return 0


@micropython.viper
def improve(b: ptr32, g: int, r: int, pose: int, spare: int) -> int:
    """Search once, and keep the better of the two directions. Return its spare."""
    b[bar.WORK] = b[bar.WORK] - bar.SEARCH_WORK
    x = b[r + bar.NORMAL]
    y = b[r + bar.NORMAL + 1]
    z = b[r + bar.NORMAL + 2]
    behind = b[r + bar.BEHIND]
    if b[bar.UNPROVEN]:
        find_distance(b, g, r, pose)
    else:
        search(b, g, r, pose)
    found = int(judge(b, g, r, pose))
    if found >= spare:
        return found
    b[r + bar.NORMAL] = x
    b[r + bar.NORMAL + 1] = y
    b[r + bar.NORMAL + 2] = z
    b[r + bar.BEHIND] = behind
    return spare


@micropython.viper
def find_distance(b: ptr32, g: int, r: int, pose: int) -> None:
    """Search at the start of a piece alone, and set a live rule's DISTANCE there.

    Near a live obstacle the gap may be far below zero. Any direction would then do to rise along,
    so a piece only recedes along one whose gap comes within BAND of the true one.
    """
    share = b[bar.SHARE]
    b[bar.SHARE] = 0
    search(b, g, r, pose)
    b[bar.SHARE] = share
    apart = b[bar.NEAREST] - b[b[r + bar.OTHER] + bar.RADIUS] << bar.COARSE_BITS
    b[r + bar.DISTANCE] = apart - b[r + bar.LEAST] + 2 * bar.ZERO


@micropython.viper
def judge(b: ptr32, g: int, r: int, pose: int) -> int:
    """The units by which the piece from `pose` keeps above a rule's SOFT, and the arm too.

    Where it does not, the result is 0 if it recedes without passing the floor, or else negative.
    """
    b[bar.WORK] = b[bar.WORK] - 1
    solid = b[r + bar.SOLID]
    start = int(gap(b, g, r, solid, pose))
    rise = int(gap(b, g, r, solid, pose + bar.FRAME_WORDS)) - start
    low = start if rise > 0 else start + (rise * b[bar.SHARE] >> bar.SHARE_BITS)
    unproven = low + b[bar.BAND] + bar.ZERO < b[r + bar.DISTANCE]
    b[bar.UNPROVEN] = 0
    low -= b[bar.MARGIN]
    if b[r + bar.OTHER]:  # smoothing cuts the corner of a path round a solid
        corner = b[bar.CORNER]
        cut = corner * 5 >> 3
        if corner < bar.MOST_LENGTH:
            rounded = corner * corner // (6 * (b[r + bar.LEAST] - bar.ZERO))
            cut = rounded if rounded < cut else cut
        low -= cut + 1
    soft = b[r + bar.SOFT] - bar.ZERO
    if pose == bar.LINE_POSE:  # if the arm was armed nearer than BAND, SOFT follows it out
        band = b[bar.BAND]
        soft = soft if soft > start - band else start - band
        soft = soft if soft < band else band
        b[r + bar.SOFT] = soft + bar.ZERO
        b[bar.DROP] = 0
    kept = b[bar.BAND] + b[b[r + bar.OTHER] + bar.SWELL] if b[g + bar.LIVE] else soft
    spare = low - b[bar.SAG] - kept
    if b[bar.UNLOADING] == 0:
        spare -= b[bar.UNSURE] + b[bar.DROP]
        if spare > 0 and pose == bar.LINE_POSE:
            measured = int(measure_arm(b, g, r, start + rise)) - b[bar.UNSURE] - kept
            spare -= b[bar.DROP]
            spare = spare if spare < measured else measured
    if spare > 0:
        return spare
    floor = soft - b[bar.DIP] if soft < b[bar.DIP] else 0
    if rise < b[bar.CLIMB]:
        low -= b[bar.SAG]
        if b[r + bar.OTHER] and low >= floor:
            rise = int(rise_of_nearest(b, g, r, pose))
    if low < floor or rise < b[bar.CLIMB]:
        return spare - 1
    b[bar.UNPROVEN] = int(unproven)
    return spare - 1 if unproven else 0


@micropython.viper
def rise_of_nearest(b: ptr32, g: int, r: int, pose: int) -> int:
    """What the distance gains. The gap may gain nothing, where a face turns away about its edge."""
    b[bar.WORK] = b[bar.WORK] - 1
    copy(b, r + bar.NEAR, bar.POINT)
    carry(b, b[r + bar.SOLID], 1)
    b[bar.SPOT + bar.LINK] = b[b[r + bar.SOLID] + bar.LINK]
    start = int(gap(b, g, r, bar.SPOT, pose))
    return int(gap(b, g, r, bar.SPOT, pose + bar.FRAME_WORDS)) - start


@micropython.viper
def measure_arm(b: ptr32, g: int, r: int, end: int) -> int:
    """Return the measured arm's gap. Set DROP, from the command's at the first piece's `end`."""
    b[bar.WORK] = b[bar.WORK] - bar.ARM_WORK
    solid = b[r + bar.SOLID]
    drop = end - int(gap(b, g, r, solid, bar.DROOPED_POSE))
    b[bar.DROP] = drop if drop > 0 else 0
    return int(gap(b, g, r, solid, bar.MEASURED_POSE))


@micropython.viper
def gap(b: ptr32, g: int, r: int, solid: int, pose: int) -> int:
    x = b[r + bar.NORMAL] - bar.ZERO
    y = b[r + bar.NORMAL + 1] - bar.ZERO
    z = b[r + bar.NORMAL + 2] - bar.ZERO
    behind = b[r + bar.BEHIND] - bar.ZERO
    if b[g + bar.ANCHOR] != b[bar.BASE]:
        anchor = b[g + bar.ANCHOR] + pose
        x = int(turned(b, anchor, r + bar.NORMAL))
        y = int(turned(b, anchor + 1, r + bar.NORMAL))
        z = int(turned(b, anchor + 2, r + bar.NORMAL))
        behind += int(dot(b, anchor + bar.ORIGIN, x, y, z))
    elif b[g + bar.FREE]:
        behind = -int(lowest_at(b, b[r + bar.OTHER], pose, -x, -y, -z))
    return int(lowest_at(b, solid, pose, x, y, z)) - behind - b[r + bar.LEAST] + bar.ZERO
