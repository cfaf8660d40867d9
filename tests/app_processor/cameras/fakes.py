"""Cameras whose every frame is known."""

import queue
import time

import cv2
import numpy as np

from tickguard.app_processor.cameras import Feed, Moment, View


def plain(shade, size=(6, 8)):
    return np.full((*size, 3), shade, np.uint8)


def moment(tick=0, history=1, period=100.0, **more):
    return Moment(tick, np.zeros((history, 2)), period, **more)


class Scripted:
    """Gives what the test hands it. `give` returns once the feed has dealt with each."""

    def __init__(self):
        self._given, self._asked = queue.SimpleQueue(), queue.SimpleQueue()
        self._pending = False

    def read(self):
        self._asked.put(None)
        got = self._given.get(timeout=60)
        if isinstance(got, Exception):
            raise got
        return got

    def give(self, *items):
        if not self._pending:
            self._asked.get(timeout=60)
        for item in items:
            self._given.put(item)
            self._asked.get(timeout=60)
        self._pending = True

    def end(self):
        self._given.put(OSError("unplugged"))


class Noisy:
    """A sensor that gives a new frame every 10 ms until it is `stuck`."""

    def __init__(self):
        self.stuck, self._count = False, 0

    def read(self):
        time.sleep(0.01)
        self._count += not self.stuck
        return plain(self._count % 256)


class Lagging(Feed):
    """Its frames are `lag` ticks old, and none is from after `until`."""

    def __init__(self, lag, until=1e9):
        self._lag, self._until = lag, until

    def view(self, moment):
        return View(plain(0)[None], min(moment.tick - self._lag, moment.start_tick + self._until))


def write_video(path, frames, fps):
    """Losslessly. Frame `i` has red `i`, green 0 and blue 200."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), fps, (32, 24))
    for index in frames:
        writer.write(np.tile(np.array([200, 0, index], np.uint8), (24, 32, 1)))
    writer.release()
    return path
