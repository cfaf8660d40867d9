"""Every number of the wire protocol. docs/protocol.md is the specification.

Plain integers only, because the firmware build folds them into the governor's code.
"""

VERSION = 2
MAX_JOINTS = 16
MAX_FRAME_BYTES = 4092  # the CRC keeps Hamming distance 6 up to here
MIN_FRAME_BYTES = 16
CRC_BYTES = 4
RECEIVE_BYTES = 128  # what a governor decodes in one tick

# A frame is little-endian 32-bit words below 2^30: small integers on every MicroPython port.
# Ticks, sequence numbers and counters wrap there. `a` is after `b` if (a - b) & WRAP < HALF.
WRAP = 0x3FFFFFFF
HALF = 0x20000000
MAX_POSITION = 0x1FFFFFFF
PHASE_BITS = 24  # a knot interval is 2^24 of phase
MIN_RATE = 0x4000  # phase a tick: a knot every 1,024 ticks
MAX_RATE = 0x800000  # a knot every 2 ticks
MIN_KNOTS = 4
MAX_SPAN = 255  # ticks of a setpoint's line
UNLOAD_TICKS = 2000  # after a stall, by when an unloading has ended or begins to brake
MAX_EXTRAPOLATION = 20  # ticks at full speed by which that line may pass the setpoint

# Words of the header.
HEAD = 0  # version | type << 8 | bytes << 16, the CRC's among them
LINK_ID = 1
SEQUENCE = 2
BODY = 3

# Types.
HELLO = 1
ARM = 2
HEARTBEAT = 3
CHUNK = 4
STOP = 5
DISARM = 6
ACKNOWLEDGE = 7
ASK = 8  # a question for a board: see `service`
SETPOINT = 9
OBSTACLES = 10
REPORT = 0x81  # the STATE message
ANSWER = 0x82

# Words of the bodies.
HELLO_NONCE = 3
HELLO_FINGERPRINT = 4  # two words
HELLO_WORDS = 6
ECHO = 3  # in ARM, HEARTBEAT and ACKNOWLEDGE: the newest tick that the host has seen
ECHO_WORDS = 4
ARM_SPEED = 4  # optional: the share of each velocity limit for this arming, 1 to FULL_SPEED
SPEED_BITS = 10
FULL_SPEED = 1024
CHUNK_EVIDENCE = 3
CHUNK_START = 4
CHUNK_PHASE = 5
CHUNK_RATE = 6
CHUNK_JOINTS = 7
CHUNK_KNOTS = 8
CHUNK_POINTS = 9  # knots x joints control points
# A SETPOINT has a chunk's evidence, joints and points. In place of its timing:
SETPOINT_SPAN = 4  # ticks until the next setpoint is expected
SETPOINT_JUMPS = 5  # a bit for each joint whose line starts at the setpoint
SETPOINT_STOPS = 6  # and for each that must not run past the line
SETPOINT_KNOTS = 2  # the setpoint, and where its line ends
OBSTACLES_EVIDENCE = 3  # the tick at which these were all that there was to see
OBSTACLES_COUNT = 4
OBSTACLES_FIRST = 5
# Each obstacle opens with its frame, as in `barrier_layout`. Then:
OBSTACLE_HALF = 12  # three words: of its core's edges
OBSTACLE_RADIUS = 15
OBSTACLE_SPEED = 16
OBSTACLE_NEWER = 17  # ticks by which its own evidence follows the list's
OBSTACLE_WORDS = 18
MAX_OBSTACLES = 16

# States.
DISARMED = 0
HOLD = 1
TRACK = 2
BRAKE = 3
FAULT = 4

# Why the arm stopped. From CAUSE_HEARTBEAT on, a cause latches at once.
CAUSE_NONE = 0
CAUSE_CHUNK_END = 1
CAUSE_LEASE = 2
CAUSE_STOP = 3
CAUSE_DISARM = 4
CAUSE_BARRIER = 5
CAUSE_OBSTACLES = 6
CAUSE_HEARTBEAT = 16
CAUSE_ESTOP = 17
CAUSE_FOLLOWING_ERROR = 18
CAUSE_FEEDBACK = 19
CAUSE_BAD_FRAMES = 20
CAUSE_LATE = 21
CAUSE_OVERHEAT = 22  # from here on, each is a fault of the arm
CAUSE_OVERLOAD = 23
CAUSE_DRIVE = 24
CAUSE_VOLTAGE = 25
CAUSE_TURN_COUNT = 26
CAUSE_CONTACT = 27
POINT_BITS = 6  # for a barrier, CULPRIT is barrier << 6 | point; barrier 0 is a speed limit
SHAPES_SHIFT = 13  # above these bits it names a shape in place of the point, and then a second
SHAPE_BITS = 8

# Why a message was refused. The first CHUNK_REASONS of them are counted for motion.
REFUSED_NONE = 0
REFUSED_LINK = 1
REFUSED_SEQUENCE = 2
REFUSED_SHAPE = 3
REFUSED_STALE = 4
REFUSED_FUTURE = 5
REFUSED_INTERVAL = 6
REFUSED_RANGE = 7
REFUSED_STATE = 8
REFUSED_JOIN = 9
REFUSED_SUPERSEDED = 10
REFUSED_PROFILE = 11
REFUSED_MOVING = 12
REFUSED_HAZARD = 13
CHUNK_REASONS = 10

# What held a joint back from its chunk in one tick: a set of bits.
LIMITED_ACCELERATION = 1
LIMITED_VELOCITY = 2
LIMITED_POSITION = 4
LIMITED_OVERSHOOT = 8
LIMITED_BRAKING = 16

# Words of a STATE body, which is also one row of a trace.
TICK = 0
STATE = 1
CAUSE = 2
CULPRIT = 3  # the joint behind the cause, counted from 1; 0 for none. See POINT_BITS
ARMING = 4  # how many times the governor has been armed
POWER = 5  # 1 while the drives should hold torque
NONCE = 6  # of the HELLO that opened this connection
HEARD = 7  # the newest sequence number accepted
ACTIVE = 8  # sequence number of the chunk or setpoint being followed; 0 for none
FORBIDDEN_BY = 8  # that word while not armed: the cause that forbids arming now, or 0
PENDING = 9  # and of the chunk that waits for its start
EVIDENCE = 10  # evidence tick of the chunk or setpoint last followed
LATENESS = 11  # of this tick, in microseconds
BAD_FRAMES = 12
ADMITTED = 13
SENSED = 14  # tick of the oldest of the measured positions
BAD_REPLIES = 15  # corrupt or missing answers from the drives
REFUSAL = 16  # the latest reason
REFUSAL_OF = 17  # and the sequence number that it answered
REFUSALS = 18  # CHUNK_REASONS counters, for reasons 1 and up
LAYOUT = 28  # STATUS_WORDS | JOINT_WORDS << 8 of the sender: new words go at the end of either
STATUS_WORDS = 29
# Then four words for each joint in turn.
COMMAND = 0
FRACTION = 1  # the exact command is COMMAND + FRACTION / window
MEASURED = 2
LIMITED = 3
JOINT_WORDS = 4

# Above its two bytes, LAYOUT has the number of the list of obstacles that is in force, or 0.
LIST_SHIFT = 16
LIST_NUMBERS = 0x3FFF  # that is its sequence number modulo this, plus 1

# Above the bits of its limits, LIMITED has the joint's gauges. Each is 0 if it is not known.
LIMITS_MASK = 0x7F
LOAD_SHIFT = 7  # (thousandths of its greatest load + LOAD_BIAS) / LOAD_STEP
LOAD_MASK = 0x1FF
TEMPERATURE_SHIFT = 16  # degrees Celsius
HEAT_SHIFT = 23  # percent of the heat that stops the arm
GAUGE_MASK = 0x7F  # of either
FULL_LOAD = 1000
MOST_LOAD = 1275
LOAD_BIAS = 1280
LOAD_STEP = 5
