"""Cameras that freeze, lag or are unplugged."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

from tickguard.app_processor.cameras import Cameras, Feed, Moment, Scan, View
from tickguard.app_processor.cameras.taps import Tap

Seen = TypeVar("Seen", View, Scan)


def spoil(cameras: Cameras, active: Mapping[str, float]) -> None:
    """Put the faults that are `active` in the way of each camera, in place of any others."""
    for name, feed in cameras.feeds.items():
        if not isinstance(feed, FaultyFeed):
            cameras.feeds[name] = FaultyFeed(feed, active)
        elif feed.active is not active:
            cameras.feeds[name] = FaultyFeed(feed.inner, active)


class FaultyFeed(Feed):
    """Frames keep the ticks of their capture."""

    def __init__(self, feed: Feed, active: Mapping[str, float]) -> None:
        self.inner, self.active = feed, active
        self.label, self.age_ms = feed.label, feed.age_ms
        self.has_depth, self.mount = feed.has_depth, feed.mount
        self._views, self._scans = _Queue(feed.view, active), _Queue(feed.scan, active)

    def view(self, moment: Moment) -> View:
        view, self.age_ms = self._views.take(moment), self.inner.age_ms
        return view

    def scan(self, moment: Moment) -> Scan:
        return self._scans.take(moment)

    def tap(self) -> Tap | None:
        """The video shows what happened, whatever the policy saw."""
        return self.inner.tap()

    def close(self) -> None:
        self.inner.close()


class _Queue(Generic[Seen]):
    def __init__(self, look: Callable[[Moment], Seen], active: Mapping[str, float]) -> None:
        self._look: Callable[[Moment], Seen] = look
        self._active = active
        self._frames: deque[Seen] = deque()

    def take(self, moment: Moment) -> Seen:
        frames, active = self._frames, dict(self._active)
        if frames and "unplug" in active:
            return replace(frames[0], trouble="it is unplugged")
        if frames and "freeze" in active:
            return frames[0]
        frames.append(self._look(moment))
        due = moment.tick - 1000 * active.get("lag", 0.0)
        while len(frames) > 1 and ("lag" not in active or frames[1].tick <= due):
            frames.popleft()
        return frames[0]
