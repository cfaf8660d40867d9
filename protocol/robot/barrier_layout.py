"""Where each value lies in the governor's table of barriers, `b`. Imported as `bar`.

The host fills the table and the governor updates it. Lengths are in units, chosen for each robot
so that none passes MOST_LENGTH, and a signed one has ZERO added. A joint's `travel` is a length
too: no point moves farther than the sum of its joints' travels, and no point's path bends by more
than that sum squared over LEVER. docs/barriers.md has the argument.
"""

MOST_LENGTH = 44000  # a square, or a product with a sine, still fits 32 bits
ZERO = 0x100000
FINE_BITS = 4  # travel, and speed in a tick, are in sixteenths of a unit
MOST_SPEED = 0x40000
SINE_BITS = 15
SHARE_BITS = 12
PLACE_BITS = 24  # in a turn; a sliding joint's place is in 256ths of a unit
SLIDE_BITS = 8
MOST_COUNTS = 0x10000000  # in a probe: a joint's whole range
MOST_HALVES = 0x1000000  # of a tick, in a probe

# Where each list of blocks starts and ends. The table is this one word if it guards nothing.
STAGES_END = 0  # of the stages that a joint moves. Fixed ones follow
POINTS = 1
POINTS_END = 2  # also where the rules start: planes, then spheres
PLANES_END = 3
RULES_END = 4

LEVER = 5
PIECES = 6  # at most, in a stopping path
PROBE = 7  # the least travel over which a direction is judged
NOISE = 8  # how far a computed point may be from the true one
BAND = 9  # kept from a barrier, so that there is always room to turn back
DIP = 10  # of the band that is used even where the arm was armed within it
DITHER = 11  # counts in a tick that are only the spline's rounding
SLOWEST = 12  # of the points' speed limits

# Kept from tick to tick.
ARMING = 13  # in which each rule's SOFT was set
SPARE = 14  # fine travel that is left before any rule could be broken
PEAK = 15  # the greatest speed in this window of smoothing
LAST_PEAK = 16  # and in the one before
FASTEST = 17  # the largest step of a joint in the chain, in counts

# The current step, and the stop after it.
SPEED = 18  # the sum of the joints' travels in this tick
HALVES = 19  # of a tick, in which this speed would cover the step and the stop
TRAIL = 20  # travel in the last window, at most
LENGTH = 21  # fine travel of the line that is checked
SLACK = 22  # how far the true stop may stray from that line
WOBBLE = 23  # and how much its speed may
LONGEST = 24  # HALVES of a probe
SHARE = 25  # of the line that the stop really covers

SINES = 32  # a turn and a quarter, with ZERO added
SINE_STEPS = 256  # in a turn
TABLE_BITS = 18
STAGES = 352

# A stage takes a point toward the base: turn it about z, shift it, and tilt it about x.
COS = 0
SIN = 1
SHIFT_X = 2
SHIFT_Y = 3
SHIFT_Z = 4
TILT_COS = 5
TILT_SIN = 6
NEXT = 7  # stage, or 0 at the base
JOINT = 8  # its index
SLIDES = 9
GAIN = 10  # place = count * GAIN / 2^24 + BIAS
BIAS = 11
COUNTS = 12  # in a fine length of travel
RATE = 13  # counts in a tick along the line, with MOST_COUNTS added
STAGE_WORDS = 14

# A point. The centre of a keep-out sphere is one too, with no stage.
STAGE = 0
OFFSET = 1  # three words each: in its stage,
FROM = 4  # at the start of the piece being checked,
TO = 7  # and at its end
MAX_SPEED = 10  # or 0
NUMBER = 11  # in the profile, from 1
POINT_WORDS = 12

# A rule.
POINT = 0
OTHER = 1  # of a sphere
NORMAL = 1  # of a plane: three words
LEAST = 4  # height or distance, with the points' sizes and errors added
CULPRIT = 5
SOFT = 6  # the margin below which the point may only recede
START = 7  # its margin at the start of the piece,
LOW = 8  # its least along the piece's chord,
RISE = 9  # and what it would gain to the chord's end
RULE_WORDS = 10
