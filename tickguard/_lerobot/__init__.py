"""A LeRobot robot whose actions go through the governor. Only `robot` imports LeRobot."""

from tickguard.protocol.system import require_posix

require_posix()
