"""What a camera gives the runtime, and the set of cameras that a run looks through."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tickguard.protocol.arrays import Floats, Image
from tickguard.protocol.errors import InputError


class Frame(NamedTuple):
    """RGB pixels, uint8 [height, width, 3], and `time.monotonic()` when they were captured."""

    pixels: Image
    time: float


class Camera(Protocol):
    """Your own camera. One thread calls `read` over and over; opening and closing it are yours."""

    def read(self) -> Image | Frame:
        """The next frame: RGB pixels, uint8 [height, width, 3], or a `Frame` with their time."""


@dataclass(frozen=True)
class Moment:
    """When the cameras are looked through. Times are governor ticks."""

    tick: int  # of the newest measured pose
    poses: Floats  # [history, joints], oldest first
    period: float  # between two poses, and so between two frames
    start_tick: int = 0
    clock_offset: float = 0.0  # `time.monotonic()` in ms plus this is a tick, erring early


@dataclass(frozen=True)
class View:
    """What one camera shows at a moment."""

    frames: Image  # [history, height, width, 3], oldest first
    tick: int  # no later than the capture of the newest frame
    trouble: str = ""  # why there is nothing newer, where that is known


class Feed(ABC):
    """A source of frames that is open."""

    label: str
    """What it is, in a few words and without any secret."""
    age_ms = 0.0
    """How old its newest frame can be while it works."""

    @abstractmethod
    def view(self, moment: Moment) -> View: ...

    def close(self) -> None:  # noqa: B027
        """Let go of the device or file."""


class Cameras:
    """Feeds by name."""

    def __init__(self, feeds: Mapping[str, Feed] | None = None) -> None:
        self.feeds = dict(feeds or {})

    @property
    def age_ms(self) -> float:
        return max((feed.age_ms for feed in self.feeds.values()), default=0.0)

    def require(self, names: Iterable[str]) -> None:
        """Raise `InputError` unless there is a camera of each name."""
        if missing := [name for name in names if name not in self.feeds]:
            flags = " ".join(f"--camera {name}=SOURCE" for name in missing)
            given = f", and has only {_quoted(self.feeds)}" if self.feeds else ""
            raise InputError(f"the policy needs camera {_quoted(missing)}{given}; add {flags}")

    def look(self, moment: Moment) -> dict[str, View]:
        return {name: feed.view(moment) for name, feed in self.feeds.items()}

    def close(self) -> None:
        for feed in self.feeds.values():
            feed.close()


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
