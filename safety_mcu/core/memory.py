"""Where each value lies in the governor's one array of words, `m`.

It opens with the status words of `protocol.wire`. Other modules import this one as `at`.
"""

BIAS = 0x20000000  # added to a signed value, since only CPython reads a negative word back

# Written by the port and the drive before each tick, as are wire.LATENESS, wire.SENSED,
# wire.BAD_REPLIES and each joint's wire.MEASURED.
ESTOP = 32  # 1 while the emergency stop is open
DRIVE_FAULT = 33  # a latching cause while a drive reports one, or 0
DRIVE_CULPRIT = 34  # its joint, counted from 1
MICROS = 35  # any free-running microsecond count below 2^30
UNREAD = 36  # bytes that wait in the inbox; the port refills it only at 0

RESPITE = 39  # armed ticks left in which a hot arm may be parked
ASKED = 37  # set by the core: the incoming slot holds an ASK frame, until the next tick

# The envelope, in the order of `Envelope.words`.
FINGERPRINT = 40  # two words
JOINTS = 42
WINDOW = 43  # ticks of smoothing
STOPPING = 44  # ticks that the slowest joint needs to stop from full speed
LEASE = 45
HEARTBEAT = 46
RESUME = 47
FEEDBACK = 48
LATE = 49  # microseconds
MAX_BAD_FRAMES = 50  # in a burst, and in a second
STATE_PERIOD = 51
ESTOP_RELEASES = 52
ENVELOPE_WORDS = 13

# The connection.
LINK = 56
ECHOED = 57  # the newest tick that a heartbeat proved the host to have seen
NOISE = 58  # a leaky bucket of bad frames, in thousandths of one
LISTED = 55  # the number of the list of obstacles that is in force, or 0
WATCHING = 59  # 1 once this host has given a list of obstacles

# The state machine.
STOPPED = 60  # 1 from an operator's stop until the next arming
RELEASING = 61  # 1 if torque goes off at standstill
SINCE_STOP = 62  # ticks since the last stop, disarm or fault, saturating
HAZARD = 63  # the latching cause present in this tick's inputs, or 0
QUIET = 64  # ticks for which no unsmoothed position has changed, saturating
STANDING = 65  # ticks for which every measured position has stood still, saturating
BRAKE_TICKS = 66  # left until the joints stop together
SLIPPED = 67  # 1 from a fault of the arm or a loss of torque until arming. Drives set it too

# The three chunk slots, as word offsets into the frame buffer. Roles swap without any copy.
INCOMING = 68
WAITING = 69
RUNNING = 70
SLOT_WORDS = 1024
REPORT_SLOT = 3072
FRAME_BYTES = 12800  # the slots and one STATE frame

# The place in the running chunk.
SEGMENT = 72
PHASE = 73
# Or in the running setpoint, which takes the same slot.
SPAN = 74  # 0 unless one runs
ELAPSED = 75

# The frame being received.
READ_AT = 76  # in the inbox
RX_SIZE = 77
RX_BLOCK = 78  # bytes left in its COBS block
RX_ZERO = 79  # 1 if a zero follows that block
RX_CRC_LOW = 80
RX_CRC_HIGH = 81
RX_SCANNED = 82  # words checked for range
RX_WILD = 83  # non-zero if one of those words was out of range

# The STATE frame being sent.
TX_WAIT = 84  # ticks until the next
TX_SEQUENCE = 85
TX_SIZE = 86  # 0 when idle
TX_READ = 87
TX_WRITE = 88
TX_CODE = 89  # where its open COBS block starts
TX_CRC_LOW = 90
TX_CRC_HIGH = 91
TX_MAY_WAIT = 95  # busy ticks in which its encoding may still be skipped

JOINTS_END = 92  # the joints' blocks are range(JOINT, m[JOINTS_END], STRIDE)
RING_AT = 93  # the ring of recent positions follows them
RING_END = 94  # then two poses for each joint: the MARKs when it last kept up, and one in tow

# The CRC table, as each entry's low 8 and high 24 bits.
CRC_LOW = 96
CRC_HIGH = 352

# Contact.
SAMPLED = 608  # wire.SENSED of the last sample that was judged
PAUSE = 609  # the longest recent gap between two samples, fading
PROVEN = 610  # samples in which the arm has shown that it is stiff, until they are enough

# Unloading.
UNLOADING = 611  # ticks left for it
STRIDES = 612  # left of the way back; 0 unless it is under way
GEAR = 613  # strides in this tick
TOP_GEAR = 614  # the most in a tick; 0 unless an unloading is due or under way

JOINT = 616
STRIDE = 61

# A joint's block opens with the joint words of `protocol.wire`. Then its envelope:
LOWER = 4
UPPER = 5
VELOCITY = 6
ACCELERATION = 7
CREEP = 8
FOLLOWING_ERROR = 9
FOLLOWING_TICKS = 10
MAY_STALL = 11
JOIN = 12
STILL = 13
LAG = 14  # ticks by which it trails a steady motion
DROOP = 15  # how far it may stand from its goal under its weight and payload; 0 if unknown
HELD_BACK = 16  # how far it may stand from LAGGED
HELD_TICKS = 17  # and for how long
GRAIN = 18  # the least travel that counts as progress; 0 for a joint that may stall
ERROR_A_LOAD = 19  # the following error for each thousandth of its greatest load
RATED_LOAD = 20  # thousandths that it can bear for ever
JOINT_ENVELOPE_WORDS = 17
# And its motion:
POSITION = 21  # limited, not yet smoothed
PREVIOUS = 22  # the same a tick ago
TARGET = 23  # the spline, or the setpoint's line, in this tick
LAST_TARGET = 24
EXPECTED = 25  # where a new chunk has to join
WISH = 26  # the desired step, biased
FLOOR = 27  # the least sample ahead
CEILING = 28  # and the greatest
CUBIC = 29  # four coefficients of the spline's segment; all but the first biased
ASTRAY = 33  # ticks spent beyond the following error
ANCHOR = 34  # its measured position when it last moved by more than STILL
EARLIER = 35  # PREVIOUS a tick ago, so that a step can be taken back
FULL_VELOCITY = 36  # VELOCITY and CREEP as they were built; an arming may lower those two
FULL_CREEP = 37
# And for contact, valid in every armed tick:
LAGGED = 38  # where its lag alone would have it now
LAGGED_SPEED = 39  # the size of that word's last step
GAINED = 40  # its measured position at the last progress while it was held back
SAG = 41  # how far it hangs from LAGGED while it moves freely, filtered and biased
STALLED = 42  # ticks for which it has been held back without progress
MARK = 43  # the goal that would unload it
STUCK = 44  # ticks for which it has been further from LAGGED than its SAG explains
STUCK_AT = 45  # its measured position when they began
TRAVELLED = 46  # and when it last moved by a GRAIN
BARRED = 47  # a bit for the way in which its command has to wait, or 0
PULLED = 59  # ticks up to LAG that its command has been on one side of it, signed and biased
HANG = 60  # its position less its goal under gravity at this pose, biased, if barriers tell

# From its drive, if that can tell:
HELD = 48  # the goal that it was found holding, or 0
LOAD = 49  # thousandths of its greatest, toward higher counts, plus wire.LOAD_BIAS; 0 for none
TRUE_LOAD = 50  # 1 if that is a current or a torque; a duty says little more than the error
TEMPERATURE = 51  # degrees Celsius, 1 to wire.GAUGE_MASK; 0 for none
MAX_TEMPERATURE = 52
OVERLOAD = 53  # thousandths that it may not keep up for long
# And its heat:
STRAINED = 54  # turns at that load, saturating
BODY_HEAT = 55
WINDING_HEAT = 56
LAST_TURN = 57  # its measured position at its last turn
GAUGES = 58  # its temperature and heat, as wire.LIMITED carries them
