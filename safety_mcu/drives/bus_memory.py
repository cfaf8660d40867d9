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

# The stages of a servo. From ARMED to DRIVEN it is the governor's.
LEFT = 0  # as it was found or released; nothing is written to it
ARMED = 1
PRIMED = 2
CHECKED = 3
ENABLED = 4
DRIVEN = 5
DROPPED = 6  # it lost torque, went silent or was not where it was armed; left until the next arming
RELEASING = 7

# What an inspection found.
UNSEEN = 0
FITS = 1
WRONG_MODE = 2
WRONG_OFFSET = 3
WRONG_LIMITS = 4
WRONG_DIRECTION = 5

# The bus. Its settings come first, in the order of `parameters.bus_parameters`.
PERIOD = 0  # least ticks from one cycle to the next
PATIENCE = 1  # ticks of silence that end the wait for replies
HOTTEST = 2  # degrees Celsius
PACKETS = 3  # the bits of the packets that its make of servo has
END = 4  # the servos' blocks are range(SERVO, b[END], SERVO_WORDS)
TO_SEND = 5  # packets left of this half of the cycle
READING = 6  # 1 in the half that reads
CYCLES = 7  # 0 before the first, and then round and round from 1
CYCLE_AT = 8
ACTED_US = 9
QUESTION = 10  # the read whose replies are awaited, or 0
LENGTH = 11  # of the data in each
OWED = 12  # how many
LAST = 13  # the block of the servo that answers last
WAIT = 14  # ticks of patience left
ASKED_AT = 15
ASKED_US = 16
ROUND_TRIP = 17  # ticks that the latest whole sample took
MISSED = 18  # replies
ARMING = 19  # the last that was seen, and when
ARMED_AT = 20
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
FIT = 12
TORQUE_CAP = 13  # in its own unit, and within its own limits
COUNTS_TURNS = 14  # 1 if its goals count whole turns
STAGE = 15
WANTS = 16  # the packets that it is part of
FRESH = 17  # 1 if it answered this cycle's sample
HEARD = 18  # the tick of its newest position
PLACE = 19  # that position in steps, unwrapped and biased
TURNS = 20  # what it reports, less the unbiased PLACE, in 24 bits
STRAYED = 21  # 1 if it stands where torque would make it jump
AIM = 22  # its goal as it is sent, in 24 bits
PRIMED_AT = 23  # its PLACE when it was primed
ALARM = 24  # the latching cause that it reports, or 0
HOT = 25  # readings in a row at HOTTEST or above
