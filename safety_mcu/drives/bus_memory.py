"""Where each value lies in a servo bus's array of words, `b`. Imported as `on`."""

TURN = 4096  # steps
TURN_MASK = 4095
HALF_TURN = 2048

# The packets of one cycle, as bits, in the order in which they go out.
INSPECT = 0x1  # read the settings that the calibration rests on
CHECK = 0x2  # read back what was primed
HEALTH = 0x4  # read torque and alarms
HEAT = 0x8
SAMPLE = 0x10  # read the position
READS = 0x1F
RELEASE = 0x20  # torque off
UNLOCK = 0x40  # clear a tripped bus watchdog
CAP = 0x80  # limit the torque
PRIME = 0x100  # the present position as the goal
ENABLE = 0x200  # torque on
GOAL = 0x400

# The stages of a servo. From ARMED to DRIVEN the governor controls it.
IDLE = 0  # as it was found or released; nothing is written to it
ARMED = 1
PRIMED = 2
CHECKED = 3
ENABLED = 4
DRIVEN = 5
DROPPED = 6  # it lost torque, went silent or was not where it was armed; left until the next arming
RELEASING = 7

# What an inspection found.
UNCHECKED = 0
FITS = 1
WRONG_MODE = 2
WRONG_OFFSET = 3
WRONG_LIMITS = 4
WRONG_DIRECTION = 5

# The bus. Its settings come first, in the order of `parameters.bus_parameters`.
PERIOD = 0  # least ticks from one cycle to the next
TIMEOUT = 1  # ticks of silence that end the wait for replies
MAX_CELSIUS = 2  # degrees Celsius
PACKETS = 3  # the bits of the packets that this make of servo uses
END = 4  # the servos' blocks are range(SERVO, b[END], SERVO_WORDS)
TO_SEND = 5  # packets left of this half of the cycle
READING = 6  # 1 in the half that reads
CYCLES = 7  # 0 before the first, and then 1..ROUND repeatedly
CYCLE_AT = 8
ACTED_US = 9  # when the bus was last served
REQUEST = 10  # the read whose replies are awaited, or 0
LENGTH = 11  # bytes of data in each reply
AWAITED = 12  # replies still to come
LAST = 13  # the block of the servo that answers last
WAIT = 14  # ticks left until the timeout
ASKED_AT = 15
ASKED_US = 16
ROUND_TRIP = 17  # ticks that the latest whole sample took
MISSED = 18  # count of missing or corrupt replies
ARMING = 19  # the latest arming count that was seen
ARMED_AT = 20  # the tick of that arming
POWERED = 21
RX_AT = 22  # bytes of the reply being received
RX_CHECK = 23
RX_LEFT = 24
RX_TAIL = 25

SERVO = 32
SERVO_WORDS = 32

# A servo's block opens with the words of `scale`. The rest of its settings:
ID = 8
OFFSET = 9  # the calibration's homing offset, biased
TORQUE = 10  # the most allowed, in thousandths
INVERTED = 11  # 1 if it was calibrated with its own direction reversed
# And what is known of it:
FIT = 12  # what its inspection found
TORQUE_CAP = 13  # in its own unit, and within its own limits
COUNTS_TURNS = 14  # 1 if its goals count whole turns
STAGE = 15
IN_PACKETS = 16  # the packets that it is part of
FRESH = 17  # 1 if it answered this cycle's sample
SAMPLED_AT = 18  # the tick of its newest position
POSITION = 19  # that position in steps, unwrapped and biased
TURNS = 20  # what it reports, less the unbiased POSITION, in 24 bits
OUT_OF_RANGE = 21  # 1 if it stands where torque would make it jump
GOAL_STEP = 22  # its goal as it is sent, in 24 bits
PRIMED_AT = 23  # its POSITION when it was primed
ALARM = 24  # the latching cause that it reports, or 0
HOT = 25  # readings in a row at MAX_CELSIUS or above
