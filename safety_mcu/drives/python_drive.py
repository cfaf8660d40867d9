"""The class that a user writes to put any arm under the Linux governor."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from tickguard.protocol.robot.profile import Joint


class PythonDrive(ABC):
    """Moves and measures joints, in their own units and in the order of `joints`.

    It runs in a process of its own, so its calls may block. One that raises, or that keeps the
    positions back for `feedback_ms`, latches a fault.
    """

    def __init__(self, joints: Sequence[Joint]) -> None:
        """Connect, and neither move the arm nor change its torque."""
        self.joints = joints

    @abstractmethod
    def read(self) -> Sequence[float] | None:
        """The measured positions; None if this one reading failed."""

    @abstractmethod
    def write(self, positions: Sequence[float]) -> None:
        """Set the goals. Before torque goes on, it is called with the positions just read."""

    @abstractmethod
    def torque(self, on: bool) -> None: ...

    def alarm(self) -> tuple[str, str] | None:
        """While a joint is in trouble: `overheat`, `overload` or `drive`, and the joint's name."""
        return None

    def close(self) -> None:  # noqa: B027
        """Called when the governor has ended, even if it was killed."""
