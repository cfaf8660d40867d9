"""What a camera gives the runtime, and the set of cameras that a run looks through."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.cameras.depth import shade
from tickguard.app_processor.cameras.mount import Mount
from tickguard.protocol.arrays import Depth, Floats, Image
from tickguard.protocol.errors import InputError

if TYPE_CHECKING:
    from tickguard.app_processor.cameras.taps import Tap

VIDEOS = "video.*.mp4"  # in a run's folder


class Frame(NamedTuple):
    """RGB pixels, uint8 [height, width, 3], and `time.monotonic()` when they were captured.

    A depth camera adds `depth`, [height, width] in metres along its optical axis with 0 or NaN for
    no return, and the 3 by 3 `intrinsics` of that. Its pixels may be None.
    """

    pixels: Image | None
    time: float
    depth: ArrayLike | None = None
    intrinsics: ArrayLike | None = None


class Camera(Protocol):
    """Your own camera. One thread calls `read` over and over; opening and closing it are yours.

    One that gives depth also has the attribute `mount`: the path of the file that says where it is.
    """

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


@dataclass(frozen=True)
class Scan:
    """A depth camera's newest frame, which has passed `check_depth`."""

    depth: Depth
    intrinsics: Floats
    tick: int  # no later than its capture
    trouble: str = ""


class Feed(ABC):
    """A source of frames that is open."""

    label = "a camera"
    """What it is, in a few words and without any secret."""
    age_ms = 0.0
    """How old its newest frame can be while it works."""
    has_depth = False
    mount: Mount | None = None

    @abstractmethod
    def view(self, moment: Moment) -> View: ...

    def scan(self, moment: Moment) -> Scan:
        """If it has depth. Any thread may call it."""
        raise NotImplementedError

    def tap(self) -> "Tap | None":
        """All of its frames, for a run's video. It may be read on any one thread."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of the device or file."""


class DepthFeed(Feed):
    """One without colour. Its pictures are its newest depth, in grey."""

    has_depth = True

    def view(self, moment: Moment) -> View:
        scan = self.scan(moment)
        return View(np.stack([shade(scan.depth)] * len(moment.poses)), scan.tick, scan.trouble)


class Cameras:
    """Feeds by name."""

    def __init__(self, feeds: Mapping[str, Feed] | None = None) -> None:
        self.feeds = dict(feeds or {})

    @property
    def age_ms(self) -> float:
        return max((feed.age_ms for feed in self.feeds.values()), default=0.0)

    @property
    def depth(self) -> list[str]:
        """The names of those that have depth."""
        return [name for name, feed in self.feeds.items() if feed.has_depth]

    def mounts(self) -> dict[str, Mount]:
        """Where each of those is. Raise `InputError` if that is not known."""
        mounts = {name: mount for name in self.depth if (mount := self.feeds[name].mount)}
        if lost := [name for name in self.depth if name not in mounts]:
            raise InputError(
                f"camera {_quoted(lost)}: a depth camera needs a mount, as in ,mount=desk.toml; "
                "`tickguard locate` finds that of a fixed one"
            )
        return mounts

    def require(self, names: Iterable[str]) -> None:
        """Raise `InputError` unless there is a camera of each name."""
        if missing := [name for name in names if name not in self.feeds]:
            flags = " ".join(f"--camera {name}=SOURCE" for name in missing)
            given = f", and has only {_quoted(self.feeds)}" if self.feeds else ""
            raise InputError(f"the policy needs camera {_quoted(missing)}{given}; add {flags}")

    def look(self, moment: Moment) -> dict[str, View]:
        return {name: feed.view(moment) for name, feed in self.feeds.items()}

    def scan(self, name: str, moment: Moment) -> Scan:
        return self.feeds[name].scan(moment)

    def close(self) -> None:
        for feed in self.feeds.values():
            feed.close()


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
