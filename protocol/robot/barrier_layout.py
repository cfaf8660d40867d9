"""Where each value lies in the governor's table of barriers, `b`. Imported as `bar`.

The host fills the table and the governor updates it. Lengths are in units, chosen for each robot
so that none passes MOST_LENGTH, and a signed one has ZERO added. A joint's motion is in arcs, and
its `travel` is that times its lever: nothing moves farther than the sum of its joints' travels.
docs/barriers.md has the argument.
"""

MOST_LENGTH = 44000  # a square, or a product with a sine, still fits 32 bits
ZERO = 0x100000
FINE_BITS = 4  # travel, and speed in a tick, are in sixteenths of a unit
MOST_SPEED = 0x40000
SINE_BITS = 15
SINE_HALF = 0x4000
SHARE_BITS = 12
PLACE_BITS = 24  # in a turn; a sliding joint's place is in 256ths of a unit
SLIDE_BITS = 8
ARC_BITS = 18  # in a radian, or in SLIDE_LEVER of a slide
MOST_ARCS = 0x200000
LEVER_BITS = 6  # a lever is in 64s of units
SLIDE_LEVER = 512
MOST_BEND = 0x1000000  # fine: no margin is wide enough for it
MOST_COUNTS = 0x10000000  # in a probe: a joint's whole range
MOST_HALVES = 0x1000000  # of a tick, in a probe
MOST_DROOP = 0x7000000  # counts from gravity, and as many that are learnt
MOST_MOMENT = 0x7000
LEARNING_TICKS = 64  # at rest, and one more for so many bits' worth of arcs of UNREST
LEARNING_BITS = 4
CALMING_BITS = 8  # UNREST fades over so many bits' worth of ticks, as an arm's swing does
DOUBT_BITS = 2  # the arm may stray from its path by a quarter of the way that it has yet to go
PROBES_IN_A_PIECE = 8
ROUNDS = 3  # searches for one rule and piece in a tick

# A live obstacle may lie beyond MOST_LENGTH, so its shape is in coarse units, and so is its search.
COARSE_BITS = 3
MOST_CENTER = 16000  # coarse, along each axis
MOST_HALF = 5501  # coarse: the arm's reach
MOST_SWELL = 0x60000  # more than any gap
UNKNOWN = 0x200000  # as a DISTANCE

# Work is counted in checks of a rule over one piece. These are worth so many more:
ARM_WORK = 1  # the same for the arm itself, with the first piece
GROUP_WORK = 2  # a group's allowances
SEARCH_WORK = 7
LIST_WORK = 6  # taking a list of obstacles
CHECK_WORK = 3  # the most that a piece takes, with the arm and the nearest place

# Where each list of blocks starts and ends. The table is this one word if it guards nothing.
STAGES_END = 0  # also where the groups of the live obstacles start
GROUPS = 1  # that are checked: from there while a list is in force, and else from FIXED
FIXED = 12
GROUPS_END = 2  # also where the speed limits start
LIMITS_END = 3
BASE = 4  # its frames

PIECES = 5  # at most, in a stopping path
BAND = 6  # kept from a barrier, so that there is always room to turn back
DIP = 7  # of the band that is used even where the arm was armed within it
DITHER = 8  # counts in a tick that are only the spline's rounding
MOST_WORK = 9  # in a tick

# Kept from tick to tick.
ARMING = 10  # in which the rules were surveyed
FASTEST = 11  # the largest step of a joint in the chain, in counts
SURVEYING = 29  # 1 in a tick that surveys
UNSURVEYED = 30  # and if it has left any rule for the next
WAITED = 31  # ticks in a row in which a step could not be checked in time

# The current step, and the stop after it.
HALVES = 13  # of a tick, in which this speed would cover the step and the stop; then a piece's
LONGEST = 14  # HALVES of a probe
SHARE = 15  # of the line that the stop really covers
SWING = 16  # the sum of the stages' TRAIL
LINE_END = 17  # the pose at which the last piece ends
PLACED = 18  # 1 once the frames are those of this line
WORK = 19  # left in this tick
DUE = 20  # rules that have yet to be checked in it
UNLOADING = 28  # 1 if only the command is judged: the arm is held back, and will not follow it

# What the group that is being checked has to allow for, in units.
SAG = 21  # of a path from its chord
CLIMB = 22  # along a chord, for its path never to fall below its start
MARGIN = 23  # for the true stop and the smoothed command, which are not on the line
CORNER = 24  # travel in the last window, at most
UNSURE = 25  # of where the arm itself will go
# And the rule.
DROP = 26  # by which the arm hangs nearer than its command
NEAREST = 27  # the distance that a search found between the cores, or 0 if they meet

# For a search. Each is in the second solid's frame, and has three words or three times three.
CHORD = 32
WITNESS = 35
AXES = 38  # of the first solid
BACK = 47  # and the second one's, in the first one's frame
WHEN = 56  # the place along the CHORD
POINT = 57
SPOT = 48  # a solid of no size, whose origin is POINT. It needs no axes

COARSE = 64  # 1 while a search is in coarse units
UNPROVEN = 65  # 1 if a piece rose along a direction that has yet to be shown the right one
SMALL = 54  # the first solid in those units. It has only its HALF, at 66

# Live obstacles.
SLOTS = 69  # how many there may be
OBSTACLES = 70
OBSTACLES_END = 71  # of those in the list
EVIDENCE = 72  # of the list
LAPSE = 73  # the age beyond which that is too old
REQUIRED = 74  # 1 if the arm never moves without a list
SETTLING = 75  # ticks from the end of a stop until the arm itself is at rest
SPENT = 76  # of this tick's work, on a new list

SINES = 77  # a turn and a quarter, with ZERO added
SINE_STEPS = 256  # in a turn
TABLE_BITS = 18
STAGES = 397

# A frame is three axes and an origin. A link has one for each pose, in the base's frame.
ORIGIN = 9
FRAME_WORDS = 12
MEASURED_POSE = 0
DROOPED_POSE = 12  # the end of the first piece, as the arm would hang there
LINE_POSE = 24  # the line's start, and then each piece's end

# A stage leads on from its parent's frame: tilt it about x, shift it, and turn it about z.
COS = 0  # unless a joint turns it
SIN = 1
SHIFT_X = 2
SHIFT_Y = 3
SHIFT_Z = 4  # unless a joint slides it
TILT_COS = 5
TILT_SIN = 6
PARENT = 7  # its frames,
FRAMES = 8  # and its own
JOINT = 9  # its index
SLIDES = 10
GAIN = 11  # place = count * GAIN / 2^24 + BIAS
BIAS = 12
COUNTS = 13  # in an arc
PROBE = 14  # a sixteenth of the least counts over which a direction is judged
ABOVE = 15  # the parent's stage, or 0
MOMENT = 16  # three words: of its link's weight and all that hangs from it, MOST_MOMENT in all
COMPLIANCE = 19  # counts of droop for each unit of TORQUE
CARRIED = 20  # two words: the level moment of the later stages, while they are weighed
TORQUE = 22
# In counts:
RATE = 23  # in a tick along the line, with MOST_COUNTS added
START = 24  # of the line
END = 25
MEASURED = 26
LAST_MEASURED = 27  # at the last line
DROOP = 28  # at the measured pose, with MOST_COUNTS added
LAST_DROOP = 29
LEARNT = 30  # the part of it that TORQUE does not explain, likewise
DROOPED = 31  # START, and the droop at the end of the first piece
# In arcs:
SPEED = 32  # in this tick
PEAK = 33  # the greatest in this window of smoothing
LAST_PEAK = 34  # and in the one before
TRAIL = 35  # in the last window, at most
LENGTH = 36  # of a piece
SLACK = 37  # how far the true stop may stray from the line
WOBBLE = 38  # and how much its speed may
SWAY = 39  # TRAIL and SLACK
UNREST = 40  # the farthest that the joint has lately had to go to its command
DOUBT = 41  # how far it may stray from the drooped line
SHIFT = 42  # by which the line has moved, and the allowances have grown, since the last
STICKING = 43  # what a payload adds to its droop: the friction that it brings is about as great
STAGE_WORDS = 44

# A solid opens with its frame in its link's.
HALF = 12  # three words: of its core's edges
LINK = 15  # its frames
SOLID_WORDS = 16
# A live obstacle is a solid on the base, with:
RADIUS = 16
PACE = 17  # its fine travel in a tick, at most
SEEN = 18  # the tick of its evidence
SWELL = 19  # how far it can come before the arm is at rest
LOSS = 20  # fine travel that its rules' SPARE has just lost
OBSTACLE_WORDS = 21

# A group holds the rules between two links, of which one may be the base.
TERMS = 0  # a stage and its levers, for each joint between them
RULES = 1  # where those end
RULES_END = 2
ANCHOR = 3  # the frames in which the rules' directions are fixed
FREE = 4  # 1 if the second link moves in those, as another arm does
NOISE = 5  # how far a computed gap may be from the true one
USED = 6  # the fine travel of SHIFT, and 1 more, if a rule is due; else 0
SECOND = 7  # where the second link's terms start
LIVE = 8  # the words of its rules for each live obstacle, or 0 if it is fixed
GROUP_WORDS = 9
LEVER = 1  # on the distance between the solids
ARM = 2  # on their places in the anchor's frame
TERM_WORDS = 3

# A rule. Its gap is that between two solids along NORMAL, less LEAST.
SOLID = 0
OTHER = 1  # or 0 for a plane
NORMAL = 2  # three words
BEHIND = 5  # how far the other solid reaches along it
LEAST = 6  # with the radii and errors
CULPRIT = 7
SOFT = 8  # the gap below which the solid may only recede
TRIES = 9  # that the survey has left for a fixed rule
DISTANCE = 9  # that word of a live one: the most that its true gap was, as last found
SPARE = 10  # fine travel that is left before it is due for a check
NEAR = 11  # three words: the first core's nearest place, as last found
RULE_WORDS = 14

# A speed limit, on the centre of its SOLID.
GROUP = 1
MAX_SPEED = 2
NUMBER = 3  # its CULPRIT
LIMIT_WORDS = 4
