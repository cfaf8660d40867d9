"""A LeRobot robot on `Arm`, and LeRobot's teleoperators as leaders. `units` needs no LeRobot."""

from tickguard.protocol.system import require_posix

require_posix()
