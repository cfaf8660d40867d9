"""Keeping the cameras' frames in a run's folder, while the arm is armed and just after.

The cameras may be in another process than the loop, as an `Arm`'s are. So `VideoClock` is the
loop's side, and `VideoRecorder` is theirs.
"""

import math
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path

from tickguard.app_processor.cameras import Cameras
from tickguard.app_processor.cameras.taps import BACKLOG_MS, Recent, Tap
from tickguard.app_processor.record.folder import RECORD
from tickguard.app_processor.record.layout import VIDEO_TOPIC
from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.app_processor.runtime.poses import HeardPoses
from tickguard.protocol.errors import TickguardError, describe_error

AFTER_MS = 2000  # for which frames are kept once an arming has ended
COUNT_EVERY_MS = 1000
WARN_EVERY_MS = 60_000
POLL_S = 0.2  # on a busy computer, each turn of this thread can keep the loop from the GIL
BATCH = 16  # frames that go to the encoder at once, at the most
BEHIND = "the computer or its disk is too slow"

Counts = dict[str, Counter[str]]
"""By camera, its `frames` that were kept and those `lost`."""
Poll = Callable[[Counts, str, bool], Recent | None]


class VideoClock:
    """Tells a recorder of the governor's time and poses, and records its counts."""

    def __init__(self, loop: HostLoop) -> None:
        self._loop, self._counts = loop, Counts()
        self._poses = HeardPoses(loop, BACKLOG_MS)
        self._until = self._counted_at = self._warned_at = -math.inf
        loop.watchers.append(self._watch)

    def poll(self, counts: Counts, trouble: str, last: bool = False) -> Recent | None:
        """Take the counts since the call before. Return None while no frames are wanted."""
        loop = self._loop
        with loop.lock:
            now = loop.transport.now()
            self._count(counts, trouble, now, last)
            return None if now > self._until else self._poses.take()

    def _watch(self, loop: HostLoop) -> None:
        now = loop.transport.now()
        # A governor that was lost may come back with another clock.
        self._until = -math.inf if loop.trouble else now + AFTER_MS if loop.armed else self._until
        if now > self._until:
            self._poses.states.clear()
        else:
            self._poses.listen()

    def _count(self, counts: Counts, trouble: str, now: float, last: bool) -> None:
        loop = self._loop
        for camera, more in counts.items():
            self._counts.setdefault(camera, Counter()).update(more)
            if more["lost"] and now >= self._warned_at + WARN_EVERY_MS:
                self._warned_at = now
                loop.log.alert("video", f"camera '{camera}': frames are not recorded: {trouble}")
        if last or now >= self._counted_at + COUNT_EVERY_MS:
            for camera, total in self._counts.items():
                fields = {"camera": camera, "frames": total["frames"], "lost": total["lost"]}
                loop.recorder.message(VIDEO_TOPIC, loop.state.tick, fields)
            self._counts, self._counted_at = {}, now


class VideoRecorder:
    """In real time it has a thread, and a process for the encoder. Otherwise, call `step`."""

    def __init__(self, taps: dict[str, Tap], folder: Path, real_time: bool) -> None:
        from tickguard.app_processor.cameras.video import VideoWriter, check_encoder
        from tickguard.app_processor.cameras.video_process import VideoProcess

        check_encoder()
        self._writer = (VideoProcess if real_time else VideoWriter)(folder.absolute() / RECORD)
        self._taps, self._real_time = taps, real_time
        self._poll: Poll = lambda *_: None
        self._counts, self._trouble = Counts(), ""
        self._told = {name: tap.lost for name, tap in taps.items()}  # of each tap's lost frames
        self._filming = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="video", daemon=True)

    def start(self, poll: Poll) -> None:
        self._poll = poll
        self.step()
        if self._real_time:
            self._thread.start()

    def step(self) -> None:
        recent = self._tell()
        for camera, tap in self._taps.items():
            if recent is None:
                tap.pause()
                continue
            try:
                frames = tap.frames(recent)
                while batch := list(islice(frames, BATCH)):
                    for trouble in self._writer.add_all(camera, batch, tap.delay_ms):
                        self._note(camera, trouble)
            except Exception as error:  # a picture that cannot be had must not end a run
                self._note(camera, describe_error(error))
        if self._filming and recent is None:
            self._writer.end_files()
        self._filming = recent is not None

    def close(self) -> None:
        """Write what is left. The loop's record has to be open still."""
        if self._closing.is_set():
            return
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        with closing(self._writer), suppress(TickguardError):  # the loop's process may have died
            self.step()
            self._tell(last=True)
        for tap in self._taps.values():
            tap.pause()

    def _work(self) -> None:
        with suppress(TickguardError):
            while not self._closing.wait(POLL_S):
                self.step()

    def _tell(self, last: bool = False) -> Recent | None:
        for camera, tap in self._taps.items():
            if more := (lost := tap.lost) - self._told[camera]:
                self._told[camera] = lost
                self._note(camera, BEHIND, more)
        counts, self._counts = self._counts, {}
        return self._poll(counts, self._trouble, last)

    def _note(self, camera: str, trouble: str, count: int = 1) -> None:
        self._counts.setdefault(camera, Counter())["lost" if trouble else "frames"] += count
        self._trouble = trouble or self._trouble


def open_video(
    stack: ExitStack, cameras: Cameras, folder: Path, real_time: bool
) -> VideoRecorder | None:
    """None if no camera has pictures to keep."""
    taps = {name: tap for name, feed in cameras.feeds.items() if (tap := feed.tap())}
    return stack.enter_context(closing(VideoRecorder(taps, folder, real_time))) if taps else None
