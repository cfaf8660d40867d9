"""As `claims`, for the table of barriers.

Its unit is chosen so that no place, and no distance that a rule measures, passes MOST_LENGTH in
any pose. Most lemmas are that fact and the inequality of Cauchy and Schwarz.
"""

from tickguard.protocol import wire
from tickguard.protocol.robot import barrier_layout as bar
from tickguard.protocol.robot.barriers import MAX_PIECES, MAX_POINTS, MAX_SHAPES
from tickguard.protocol.robot.envelope import MAX_WINDOW
from tickguard.protocol.robot.profile import MAX_MIMICS

MOST, ZERO = bar.MOST_LENGTH, bar.ZERO
UNIT = 33_200  # a direction, with the error of every stage that a profile can have
FAR = 64_000  # a place in a search: a distance, and a chord
LINKS = wire.MAX_JOINTS + MAX_MIMICS
MOST_HALVES = 7200  # of the longest stop, by the bands of `claims`
ROOM = 3 << 27  # counts from any measurable position to the far end of the range
PLACE = (0, 1 << 18)  # in the table
POSE = (0, bar.LINE_POSE + MAX_PIECES * bar.FRAME_WORDS)
ARCS, COUNT = (0, bar.MOST_ARCS), (0, 2 * bar.MOST_COUNTS)
MOST_LEVER = (MOST >> bar.LEVER_BITS) + 1
TRAVEL = (0, 2 * LINKS * ((bar.MOST_ARCS * MOST_LEVER >> 8) + 1))
LENGTH, DIRECTION, PRODUCT = (-MOST, MOST), (-UNIT, UNIT), (-FAR * UNIT, FAR * UNIT - (1 << 14))
MOMENT = (-bar.MOST_MOMENT - 1000, bar.MOST_MOMENT + 1000)
# A live obstacle: the farthest that it reaches in coarse units, and any gap from it in fine ones.
COARSE = 1.74 * (bar.MOST_CENTER + bar.MOST_HALF)
BEHIND = round(COARSE + bar.MOST_HALF) << bar.COARSE_BITS


def named(names, bounds):
    return {f"b.{name}": bounds for name in names.split(",")}


def signed(most):
    return ZERO - most, ZERO + most


def three(*names):
    return ",".join(f"{name},{name} + 1,{name} + 2" for name in names)


WORDS = {
    **named("GROUPS,GROUPS_END,LIMITS_END,BASE,PARENT,FRAMES,ABOVE,LINK,ANCHOR,t", PLACE),
    **named("TERMS,SECOND,RULES,RULES_END,SOLID,OTHER,GROUP", PLACE),
    **named(three("ORIGIN", "POINT", "CHORD", "NEAR") + ",SHIFT_Z,LEAST", signed(FAR)),
    **named("FIXED,OBSTACLES,OBSTACLES_END", PLACE),
    **named(three("NORMAL") + ",SIN,COS,TILT_SIN,TILT_COS", signed(UNIT)),
    **named("word,row,vector,frame,axis,nearest,start,source,target,BACK,WHEN", signed(FAR)),
    **named("entry,SINE_STEPS", signed(1 << bar.TABLE_BITS)),
    **named("SPEED,PEAK,LAST_PEAK,LENGTH,WOBBLE,SWAY,UNREST,STICKING,SHIFT", ARCS),
    **named("RATE,START,MEASURED,DROOP,DROOPED", COUNT),
    **named("CARRIED,CARRIED + 1,TORQUE", signed(MOMENT[1])),
    **named("NOISE,BAND,DIP", (0, 2 * MOST)),
    **named("SAG,CLIMB,MARGIN,CORNER,UNSURE", (0, 1 << 26)),
    **named("WORK,MOST_WORK,DUE", (0, 1 << 16)),
    "b.STAGES_END": (0, bar.STAGES + 2 * LINKS * bar.STAGE_WORDS),
    "b.BEHIND": signed(BEHIND),
    "b.LIVE": (0, (MAX_POINTS + MAX_SHAPES) * bar.RULE_WORDS),
    "b.SLOTS": (0, wire.MAX_OBSTACLES),
    "b.SPENT": (0, bar.LIST_WORK),
    "b.SETTLING": (1, MAX_WINDOW + 3 * 2000),
    "b.RADIUS": (0, bar.MOST_HALF),
    "b.SWELL": (0, bar.MOST_SWELL),
    "b.LOSS": (0, 1 << 29),
    "b.DISTANCE": (0, wire.WRAP),
    "b.JOINT": (0, wire.MAX_JOINTS - 1),
    "b.GAIN": (0, (1 << bar.PLACE_BITS) - 1),
    "b.BIAS": (0, wire.MAX_POSITION),
    "b.COUNTS": (4, wire.WRAP),
    "b.PROBE": (1 << 10, wire.WRAP),
    "b.COMPLIANCE": (0, bar.MOST_DROOP // bar.MOST_MOMENT),
    "b.LEARNT": (bar.MOST_COUNTS - bar.MOST_DROOP, bar.MOST_COUNTS + bar.MOST_DROOP),
    "b.HALF": (0, MOST // 2),
    "b.LEVER": (0, MOST_LEVER),
    "b.PIECES": (1, MAX_PIECES),
    "b.LINE_END": POSE,
    "b.HALVES": (0, bar.MOST_HALVES),
    "b.LONGEST": (0, bar.MOST_HALVES),
    "b.SHARE": (0, 1 << bar.SHARE_BITS),
    "b.SWING": (0, 2 * LINKS * bar.MOST_ARCS),
    "b.USED": (0, TRAVEL[1] + 1),
    "b.SPARE": (0, ZERO << bar.FINE_BITS),
    "b.SOFT": (0, 3 * ZERO),
    "b.TRIES": (0, 8),
    "b.DROP": (0, ZERO),
    "b.NEAREST": (0, ZERO),
    "b.MAX_SPEED": (0, bar.MOST_SPEED),
}

# Where a name stands for another word than it mostly does, or for one that is known better there.
LOCAL = {
    **{(function, "HALVES"): (2, MOST_HALVES) for function in ("draw_line", "size_up")},
    ("bend", "s"): ARCS,
    ("travel", "b[t]"): ARCS,
    ("place_links", "s"): COUNT,
    ("place_links", "word"): signed(UNIT),
    ("weigh", "frame"): signed(UNIT),
    ("renew", "word"): COUNT,
    ("grow", "word"): ARCS,
    # Admission has bounded these.
    **{(function, "given"): signed(1 << 15) for function in ("is_square", "move_obstacle")},
    **{("is_square", name): signed(1 << 15) for name in ("one", "other")},
    **{("move_obstacle", f"OBSTACLE_{name}"): (0, bar.MOST_HALF) for name in ("HALF", "RADIUS")},
    ("move_obstacle", "ORIGIN"): signed(bar.MOST_CENTER),
    ("coarsen", "place"): signed(FAR),
    ("set_normal", "NEAREST"): (0, 2 * FAR),
}


def each(function, bounds, *expressions):
    return {(function, expression): bounds for expression in expressions}


def lemmas(step):
    rows = ("", "x"), (" + 1", "y"), (" + 2", "z")
    dot = [f"(b[word{at}] - bar.ZERO) * {x}" for at, x in rows]
    turned = [
        f"(b[row{row}] - bar.ZERO) * (b[vector{at}] - bar.ZERO)"
        for row, at in (("", ""), (" + 3", " + 1"), (" + 6", " + 2"))
    ]
    spun = "x * cos + z * sin", "z * cos - x * sin", "x * cos + y * sin", "y * cos - x * sin"
    return {
        # The limiter's invariant again. A joint never steps toward an end that it has passed.
        ("size_up", "m[word + at.POSITION] - m[word + at.PREVIOUS]"): step,
        ("draw_line", "m[word + at.POSITION] - start"): step,
        ("draw_line", "rate * sign"): (1, step[1]),
        ("draw_line", "room"): (0, ROOM),
        # The rate has been cut to what the room allows, and `longest` to what the fastest does.
        **each("draw_line", (0, 2 * ROOM + MOST_HALVES), "rate * halves", "(rate - even) * halves"),
        ("draw_line", "rate * longest"): (0, bar.MOST_COUNTS),
        ("draw_line", "start + sign * (rate * halves + 1 >> 1)"): COUNT,
        # Whole pieces run at most half as far again as the line, and a probe half a range.
        ("*", "(b[s + bar.RATE] - bar.MOST_COUNTS) * halves"): (-3 * ROOM, 3 * ROOM),
        ("move_stage", "count"): (-3 << 27, 7 << 27),
        # Each follows a test, in this function or its caller, that returns if it is false.
        ("draw_line", "b[bar.FASTEST]"): (1, step[1]),
        ("cut_line", "halves << bar.SHARE_BITS"): (1, MOST_HALVES << bar.SHARE_BITS),
        ("cut_line", "(halves << bar.SHARE_BITS) // b[bar.LONGEST] + 1"): WORDS["b.SHARE"],
        ("cut_line", "pieces"): WORDS["b.PIECES"],
        ("check_rule", "b[bar.DUE] - 1"): WORDS["b.DUE"],
        ("survey_rule", "b[r + bar.TRIES] - 1"): WORDS["b.TRIES"],
        ("spend_spares", "b[bar.DUE] + 1"): WORDS["b.DUE"],
        ("*", "b[bar.MOST_WORK] - b[bar.SPENT]"): WORDS["b.WORK"],
        **each(
            "*",
            WORDS["b.WORK"],
            "b[bar.WORK] - 1",
            *(f"b[bar.WORK] - bar.{n}_WORK" for n in ("ARM", "GROUP", "SEARCH")),
        ),
        ("trail_of", "peak * window if peak * window < bar.MOST_ARCS else bar.MOST_ARCS"): ARCS,
        ("draw_line", "trail + slack if trail + slack < bar.MOST_ARCS else bar.MOST_ARCS"): ARCS,
        ("size_up", "swing + int(trail_of(b, s, m[at.WINDOW]))"): WORDS["b.SWING"],
        ("set_normal", "b[bar.NEAREST] * root"): (0, FAR * 30_000),
        # A group has a term for each link on either side, at most.
        ("travel", "total + (b[b[t] + word] * b[t + bar.LEVER] + 255 >> TRAVEL_BITS)"): TRAVEL,
        ("bend", "total"): (0, 2 * LINKS << 24),
        ("bend", "above"): ARCS,
        ("bend", "b[t + lever]"): WORDS["b.LEVER"],
        # A speed below the line's, over the time of one piece, is about that piece's length.
        ("find_speeding", "limit * b[bar.HALVES]"): (0, 1 << 28),
        # A sine is at most 1.
        **each(
            "move_stage",
            DIRECTION,
            "sin + (rest * (cos - (rest * sin >> 19)) >> 18) + 4 >> 3",
            "cos - (rest * (sin + (rest * cos >> 19)) >> 18) + 4 >> 3",
        ),
        # Lengths, and their products with a direction or with each other.
        ("move_stage", "place >> bar.SLIDE_BITS"): signed(MOST),
        **each("place_links", (-UNIT << 15, UNIT - 1 << 15), *spun),
        ("place_links", "origin"): signed(MOST),
        **each("dot", PRODUCT, *dot, " + ".join(dot[:2]), f"total + {dot[2]}"),
        **each("turned", PRODUCT, *turned, f"total + {turned[1]}", f"total + {turned[2]}"),
        **each("lowest", DIRECTION, "along"),
        **each("lowest", (0, MOST // 2 * UNIT), "extent"),
        ("gap", "int(lowest_at(b, solid, pose, x, y, z)) - behind"): (
            -MOST - BEHIND,
            MOST + BEHIND,
        ),
        # The two ends of a piece are within the arm's reach.
        ("judge", "int(gap(b, g, r, solid, pose + bar.FRAME_WORDS)) - start"): (-2 * FAR, 2 * FAR),
        ("reach_behind", "int(lowest(b, o, x, y, z))"): (-round(COARSE), round(COARSE)),
        ("search", "b[r + bar.NEAR + axis] - zero << bar.COARSE_BITS"): LENGTH,
        # A slot holds only what was admitted. Its evidence is in the past, and its rest is not.
        ("move_obstacle", "int(renew(b, o + 3 * axis + row, w[given + 3 * axis + row]))"): (
            0,
            1 << 16,
        ),
        **each(
            "move_obstacle",
            (0, 2 * bar.MOST_CENTER),
            "int(renew(b, o + bar.RADIUS, w[given + wire.OBSTACLE_RADIUS]))",
            "int(renew(b, o + bar.HALF + axis, half))",
            "int(renew(b, o + bar.ORIGIN + axis, w[given + bar.ORIGIN + axis]))",
        ),
        ("take_list", "o + bar.OBSTACLE_WORDS"): PLACE,
        ("renew_rules", "b[g + bar.RULES] + count * b[g + bar.LIVE]"): PLACE,
        ("swell_obstacles", "ticks"): (1, wire.WRAP),
        ("swell_obstacles", "b[o + bar.PACE] * ticks"): (0, bar.MOST_SWELL << bar.FINE_BITS),
        ("judge", "b[r + bar.LEAST] - bar.ZERO"): (1, FAR),
        ("longest_chord", "move * move"): (0, (MOST + 1) ** 2),
        ("longest_chord", "square + move * move"): (0, (MOST + 2) ** 2),
        # No part of the arm has a greater moment than the whole.
        **each("weigh", MOMENT, "x", "y", "torque"),
        **each(
            "weigh",
            WORDS["b.TORQUE"],
            "b[above + bar.CARRIED] + x",
            "b[above + bar.CARRIED + 1] + y",
        ),
        # In a search, POINT is a place in one solid, moved by a part of the chord, as seen from
        # the other.
        **each("carry", (-MOST, MOST), "x", "y", "z"),
        **each(
            "carry",
            signed(FAR),
            *(f"{x} + (b[frame + bar.ORIGIN{at}] if is_place else bar.ZERO)" for at, x in rows),
        ),
        ("fetch", "int(dot(b, frame + 3 * axis, x, y, z))"): LENGTH,
        ("search", "b[bar.POINT + row] + (chord >> 1)"): signed(FAR),
        ("slide", "along"): DIRECTION,
        **each(
            "slide",
            (0, (FAR // 2 + 2) ** 2),
            "(outside >> 1) * (outside >> 1)",
            "square + (outside >> 1) * (outside >> 1)",
        ),
        ("slide", "before + after - low"): (-MOST // 2, MOST // 2),
        ("slide", "after + bar.ZERO"): signed(MOST // 2),
        ("slide", "along * along"): (0, UNIT**2),
        ("slide", "stiffness + along * along"): (0, UNIT**2),
        **each("slide", PRODUCT, "outside * along", "pull + outside * along"),
        ("slide", "(b[axis + row] - bar.ZERO) * (after - before)"): PRODUCT,
        ("slide", "b[bar.POINT + row] + move"): signed(FAR),
        ("cross_over", "b[start + axis] + int(dot(b, axes + 3 * axis, x, y, z))"): signed(FAR),
        ("set_normal", "int(lowest(b, b[r + bar.OTHER], -x, -y, -z))"): LENGTH,
        # The way out is scaled by its longest coordinate, and Newton's method starts near its
        # length and stays above it.
        ("point_outward", "place * bar.SINE_HALF // highest"): (-1 << 14, 1 << 14),
        **each(
            "set_normal",
            (0, 3 * (UNIT // 2) ** 2),
            "x * x",
            "y * y",
            "z * z",
            "x * x + y * y",
            "x * x + y * y + z * z",
        ),
        **each("set_normal", DIRECTION, *(f"{x} * SHORT_UNIT // root" for x in "xyz")),
    }
