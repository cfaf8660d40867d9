"""As `claims`, for the table of barriers.

Its unit is chosen so that no point, and no distance that a rule measures, passes MOST_LENGTH in
any pose. Most lemmas are that fact and the inequality of Cauchy and Schwarz.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barrier_table import LEAST_LEVER

MOST, ZERO, UNIT = bar.MOST_LENGTH, bar.ZERO, 1 << bar.SINE_BITS
MOST_HALVES = 7200  # of the longest stop, by the bands of `claims`
LENGTH = (-MOST, MOST)
CHORD = (-MOST - 1000, MOST + 1000)  # a piece is no longer than MOST, but for rounding
SQUARE = (0, CHORD[1] ** 2)
TURNED = (-MOST * (UNIT + 8), MOST * (UNIT + 8))
PLACE = (0, 1 << 16)  # in the table
ROOM = 3 << 27  # counts from any measurable position to the far end of the range
MARGIN = (ZERO // 2, ZERO * 3 // 2)


def named(names, bounds):
    return {f"b.{name}": bounds for name in names.split(",")}


def signed(most):
    return ZERO - most, ZERO + most


def three(name):
    return f"{name},{name} + 1,{name} + 2"


WORDS = {
    **named("POINTS,POINTS_END,PLANES_END,RULES_END,STAGE,NEXT,POINT,OTHER", PLACE),
    **named(",".join(map(three, ("OFFSET", "FROM", "TO"))), signed(MOST)),
    **named("SHIFT_X,SHIFT_Y,SHIFT_Z,LEAST", signed(MOST + 1000)),
    **named(three("NORMAL") + ",SIN,COS,TILT_SIN,TILT_COS", signed(UNIT + 8)),
    **named("entry,SINE_STEPS", signed(1 << bar.TABLE_BITS)),
    **named("START,LOW,RISE", MARGIN),
    **named("SPEED,PEAK,LAST_PEAK,MAX_SPEED", (0, bar.MOST_SPEED)),
    **named("NOISE,BAND,DIP", (0, 2 * MOST)),
    "b.STAGES_END": (0, bar.STAGES + wire.MAX_JOINTS * bar.STAGE_WORDS),
    "b.JOINT": (0, wire.MAX_JOINTS - 1),
    "b.GAIN": (0, (1 << bar.PLACE_BITS) - 1),
    "b.BIAS": (0, wire.MAX_POSITION),
    "b.COUNTS": (4, wire.WRAP),
    "b.LEVER": (LEAST_LEVER, ZERO),
    "b.PROBE": (1, MOST),
    "b.PIECES": (1, 8),
    "b.HALVES": (2, MOST_HALVES),
    "b.SHARE": (0, 1 << bar.SHARE_BITS),
    "b.TRAIL": (1, 1 << 22),
    "b.LENGTH": (1, 1 << 27),
    "b.LONGEST": (0, bar.MOST_HALVES),
    "b.RATE": (0, 2 * bar.MOST_COUNTS),
    "b.SOFT": (0, 2 * ZERO),
}

# The first call ever copies a TO that is still 0. The second has replaced it before any is used.
UNSET = {
    ("locate_points", name): (0, ZERO + MOST)
    for word in ("FROM", "TO")
    for name in three(word).split(",")
}


def each(function, bounds, *expressions):
    return {(function, expression): bounds for expression in expressions}


def lemmas(step):
    from_z, to_z = (f"z * (b[p + bar.{word} + 2] - zero)" for word in ("FROM", "TO"))
    flat = "x * (b[p + bar.{0}] - zero) + y * (b[p + bar.{0} + 1] - zero)".format
    rest = "toward - (chord >> bar.SHARE_BITS) * share"
    return {
        # The limiter's invariant again. A joint never steps toward an end that it has passed.
        ("size_up", "m[word + at.POSITION] - m[word + at.PREVIOUS]"): step,
        ("draw_line", "m[word + at.POSITION] - start"): step,
        ("draw_line", "rate * sign"): (1, step[1]),
        ("draw_line", "room"): (0, ROOM),
        # The rate has been cut to what the room allows, and `longest` to what the fastest does.
        **each("draw_line", (0, 2 * ROOM + MOST_HALVES), "rate * halves", "(rate - even) * halves"),
        ("draw_line", "rate * longest"): (0, bar.MOST_COUNTS),
        # Whole pieces run at most half as far again as the line, and a probe half a range.
        ("pose_stages", "(b[s + bar.RATE] - bar.MOST_COUNTS) * halves"): (-3 * ROOM, 3 * ROOM),
        ("pose_stages", "count"): (-1 << 27, 5 << 27),
        # Each follows a test, in this function or its caller, that returns if it is false.
        ("size_up", "b[bar.SPARE] - speed"): (0, wire.WRAP),
        ("draw_line", "b[bar.FASTEST]"): (1, step[1]),
        ("check_line", "(halves << bar.SHARE_BITS) // b[bar.LONGEST] + 1"): WORDS["b.SHARE"],
        ("check_line", "length * halves"): (1, MOST * (MOST_HALVES + 8)),
        ("check_line", "length * length"): (1, MOST**2),
        ("check_line", "trail + b[bar.SLACK]"): (1, 2 * MOST),
        ("check_line", "peak"): (1, (bar.MOST_SPEED >> bar.FINE_BITS) + 2),
        **each("check_line", (1, MOST), "trail"),
        **each("measure_spheres", (1, MOST), "trail", "least"),
        ("measure_spheres", "toward << bar.SHARE_BITS - shift"): (0, 2**31 - 1),
        ("measure_spheres", "chord >> shift"): (1, SQUARE[1]),
        ("measure_spheres", rest): SQUARE,
        # A speed below the line's, over the time of one piece, is about that piece's length.
        ("find_speeding", "limit * halves"): (0, 1 << 24),
        # A sine is at most 1.
        **each(
            "pose_stages",
            (-UNIT - 8, UNIT + 8),
            "sin + (rest * (cos - (rest * sin >> 19)) >> 18) + 4 >> 3",
            "cos - (rest * (sin + (rest * cos >> 19)) >> 18) + 4 >> 3",
        ),
        # Lengths, and their products with a unit vector or with each other.
        ("pose_stages", "place >> bar.SLIDE_BITS"): signed(MOST),
        **each("locate_points", LENGTH, "x", "y", "z", "turned"),
        **each("locate_points", TURNED, "x * sin + y * cos", "x * cos - y * sin"),
        **each("locate_points", TURNED, "turned * cos - z * sin", "turned * sin + z * cos"),
        **each("measure_planes", TURNED, flat("FROM"), f"start + {from_z}"),
        **each("measure_planes", TURNED, flat("TO"), f"rise + {to_z}"),
        **each("measure_spheres", CHORD, "x", "y", "z", "dx", "dy", "dz", "-toward // root"),
        **each("measure_spheres", SQUARE, "x * x + y * y", "x * x + y * y + z * z"),
        **each("measure_spheres", SQUARE, "dx * dx + dy * dy", "dx * dx + dy * dy + dz * dz"),
        **each(
            "measure_spheres",
            (-SQUARE[1], SQUARE[1]),
            "x * dx + y * dy",
            "x * dx + y * dy + z * dz",
            f"square - (({rest} >> bar.SHARE_BITS) * share + share)",
        ),
        ("find_speeding", "move"): CHORD,
        ("find_speeding", "chord + move * move"): SQUARE,
        # Newton's method starts within a third of the root, and stays near it.
        ("measure_spheres", "root"): (1, 2 * MOST),
        ("measure_spheres", "square // root"): (0, 2 * MOST),
        ("measure_spheres", "low"): (0, 2 * MOST),
    }
