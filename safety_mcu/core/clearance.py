"""Clearance: each rule's margin along the chord from a point's FROM to its TO, and the verdict."""

from tickguard.protocol.robot import barrier_layout as bar
from tickguard.safety_mcu.core.native import micropython, ptr32

NEAREST_ERROR = 128  # in a squared distance: the nearest place is found to within 11 units


@micropython.viper
def measure_planes(b: ptr32) -> None:
    zero = bar.ZERO
    for r in range(b[bar.POINTS_END], b[bar.PLANES_END], bar.RULE_WORDS):
        p = b[r + bar.POINT]
        x = b[r + bar.NORMAL] - zero
        y = b[r + bar.NORMAL + 1] - zero
        z = b[r + bar.NORMAL + 2] - zero
        start = x * (b[p + bar.FROM] - zero) + y * (b[p + bar.FROM + 1] - zero)
        start = start + z * (b[p + bar.FROM + 2] - zero) >> bar.SINE_BITS
        rise = x * (b[p + bar.TO] - zero) + y * (b[p + bar.TO + 1] - zero)
        rise = (rise + z * (b[p + bar.TO + 2] - zero) >> bar.SINE_BITS) - start
        start += zero + zero - b[r + bar.LEAST]
        b[r + bar.START] = start
        b[r + bar.RISE] = rise + zero
        if rise < 0:
            start += rise * b[bar.SHARE] >> bar.SHARE_BITS
        b[r + bar.LOW] = start


@micropython.viper
def measure_spheres(b: ptr32) -> None:
    """For a keep-out sphere or a pair. Roots are by Newton's method, rounded to the safe side."""
    zero = bar.ZERO
    trail = b[bar.TRAIL]
    for r in range(b[bar.PLANES_END], b[bar.RULES_END], bar.RULE_WORDS):
        p = b[r + bar.POINT]
        q = b[r + bar.OTHER]
        x = b[p + bar.FROM] - b[q + bar.FROM]
        y = b[p + bar.FROM + 1] - b[q + bar.FROM + 1]
        z = b[p + bar.FROM + 2] - b[q + bar.FROM + 2]
        dx = b[p + bar.TO] - b[q + bar.TO] - x
        dy = b[p + bar.TO + 1] - b[q + bar.TO + 1] - y
        dz = b[p + bar.TO + 2] - b[q + bar.TO + 2] - z
        square = x * x + y * y + z * z
        toward = -(x * dx + y * dy + z * dz)
        root = (3 * ((x ^ x >> 30) + (y ^ y >> 30) + (z ^ z >> 30)) >> 2) + 3  # within 30%
        root = (root + square // root >> 1) + 1
        root = (root + square // root >> 1) + 1
        least = b[r + bar.LEAST] - zero
        low = square // root
        b[r + bar.START] = low - least + zero
        b[r + bar.RISE] = -toward // root + zero

        if toward > 0:  # the nearest place on the chord is not its start
            chord = dx * dx + dy * dy + dz * dz
            share = b[bar.SHARE]
            if toward < chord:
                shift = 12 if chord >> 19 else 0
                nearest = (toward << bar.SHARE_BITS - shift) // (chord >> shift)
                share = nearest if nearest < share else share
            square -= ((toward >> bar.SHARE_BITS) + 1) * share + NEAREST_ERROR
            square -= (toward - (chord >> bar.SHARE_BITS) * share >> bar.SHARE_BITS) * share + share
            low = 0
            if square > 0:
                root = (root + square // root >> 1) + 1
                low = square // ((root + square // root >> 1) + 1)

        # Smoothing cuts the corner of a path round a sphere, and so comes closer to it.
        cut = trail * trail // (6 * least) + 1
        b[r + bar.LOW] = low - least - (cut if cut < trail else trail) + zero


@micropython.viper
def take_stock(b: ptr32, arming: int) -> None:
    """Set each rule's SOFT margin, and SPARE: how far the arm may travel without a check.

    SOFT is normally BAND. If the arm was armed closer, SOFT starts there and grows as it recedes.
    """
    band = bar.ZERO + b[bar.BAND]
    spare = bar.ZERO
    for r in range(b[bar.POINTS_END], b[bar.RULES_END], bar.RULE_WORDS):
        start = b[r + bar.START]
        soft = b[r + bar.SOFT]
        if arming != b[bar.ARMING]:
            soft = start - (b[bar.NOISE] >> 1)
        elif soft < start - b[bar.BAND]:
            soft = start - b[bar.BAND]
        if soft > band:
            soft = band
        b[r + bar.SOFT] = soft
        if start - soft < spare:
            spare = start - soft
    b[bar.ARMING] = arming
    spare = (spare << bar.FINE_BITS) - b[bar.SPEED]
    b[bar.SPARE] = spare if spare > 0 else 0


@micropython.viper
def find_broken(b: ptr32, bend: int, margin: int) -> int:
    """The CULPRIT of the first rule that the piece may break, or 0.

    `bend` bounds the second derivative of a point's path over the piece, which therefore sags
    from its chord by an eighth of that, and not at all below its start if it rises by a half.
    """
    rise = bar.ZERO + (bend >> 1) + 1 + (b[bar.NOISE] >> 1) + b[bar.SLACK]
    for r in range(b[bar.POINTS_END], b[bar.RULES_END], bar.RULE_WORDS):
        low = b[r + bar.LOW] - margin
        if low - (bend >> 3) <= b[r + bar.SOFT]:
            floor = b[r + bar.SOFT] - b[bar.DIP]
            if floor > bar.ZERO:
                floor = bar.ZERO
            if low < floor or b[r + bar.RISE] < rise:
                return b[r + bar.CULPRIT]
    return 0


@micropython.viper
def find_speeding(b: ptr32, bend: int, halves: int, surplus: int) -> int:
    """The CULPRIT of the first point that may pass its speed limit, or 0.

    The chord was covered in `halves` of a tick. Smoothing may add a `surplus` to its speed.
    """
    for p in range(b[bar.POINTS], b[bar.POINTS_END], bar.POINT_WORDS):
        limit = b[p + bar.MAX_SPEED] - surplus
        if b[p + bar.MAX_SPEED] and limit < b[bar.SPEED]:
            limit -= b[bar.WOBBLE]
            most = 0
            if limit > 0:
                most = (limit * halves >> bar.FINE_BITS + 1) - 2 * b[bar.NOISE] - (bend >> 1) - 1
            chord = 0
            for axis in range(3):
                move = b[p + bar.TO + axis] - b[p + bar.FROM + axis]
                chord += move * move
            if most <= 0 or chord // most >= most:
                return b[p + bar.NUMBER]
    return 0
