"""Video files go through the real OpenCV. Devices go through a stand-in for its capture class."""

import contextlib
import sys
import time

import cv2
import numpy as np
import pytest

from tests.app_processor.cameras.fakes import moment, write_video
from tickguard.app_processor.cameras.opencv import VideoFeed, open_device
from tickguard.protocol.errors import InputError


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.avi", range(50), fps=25)


def reds(view):
    return view.frames[:, 0, 0, 0].tolist()


def test_a_video_plays_by_the_governors_clock_in_rgb(video):
    feed = VideoFeed(video)
    view = feed.view(moment(5000 + 830, history=3, period=200, start_tick=5000))
    assert reds(view) == [10, 15, 20]
    assert view.frames[-1, 0, 0].tolist() == [20, 0, 200]
    assert view.tick == 5000 + 800


def test_before_the_start_it_shows_its_first_frame_and_a_new_start_rewinds_it(video):
    feed = VideoFeed(video)
    assert reds(feed.view(moment(1000))) == [25]
    view = feed.view(moment(9000, history=2, start_tick=9300))
    assert (reds(view), view.tick) == ([0, 0], 9000)


def test_past_its_end_a_video_ages(video):
    feed = VideoFeed(video)
    for tick in (3000, 4000):
        view = feed.view(moment(tick, history=2))
        assert (reds(view), view.tick, view.trouble) == ([49, 49], 1960, "its video has ended")


def test_a_still_video_is_not_frozen(tmp_path):
    feed = VideoFeed(write_video(tmp_path / "still.avi", [7] * 50, fps=25))
    assert feed.view(moment(1600)).tick == 1600


def test_a_declared_rate_replaces_the_files(video):
    assert reds(VideoFeed(video, fps=10).view(moment(1000))) == [10]


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "clip.mp4").write_bytes(b"\0" * 2000)
    with pytest.raises(InputError, match="not a video"):
        VideoFeed(tmp_path / "clip.mp4")


def test_without_opencv_the_extra_is_named(video, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(InputError, match="cameras extra"):
        VideoFeed(video)


class Capture:
    """A 640 x 480 device whose driver says that each frame has waited for `queued_s`."""

    queued_s = None
    released = False

    def __init__(self, *_):
        self._count = 0

    def isOpened(self):  # noqa: N802
        return True

    def set(self, *_):
        return False

    def get(self, key):
        if key == cv2.CAP_PROP_POS_MSEC:
            return -1e9 if self.queued_s is None else (time.monotonic() - self.queued_s) * 1000
        sizes = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}
        return sizes.get(key, 30.0)

    def read(self):
        time.sleep(0.002)
        self._count += 1
        return True, np.tile(np.array([200, self._count % 256, 7], np.uint8), (4, 4, 1))

    def release(self):
        type(self).released = True


@pytest.fixture
def capture(monkeypatch):
    kind = type("Capture", (Capture,), {})
    monkeypatch.setattr(cv2, "VideoCapture", kind)
    return kind


@pytest.mark.parametrize(("queued_s", "least_ms"), [(None, 120), (20.0, 20_120), (-20.0, 120)])
def test_a_devices_frame_is_as_old_as_its_driver_says_and_its_latency(capture, queued_s, least_ms):
    capture.queued_s = queued_s
    with contextlib.closing(open_device(0, latency_ms=120)) as feed:
        feed.wait()
        view = feed.view(moment())
    assert least_ms <= time.monotonic() * 1000 - view.tick < least_ms + 15_000
    assert view.frames[0, 0, 0, ::2].tolist() == [7, 200]
    feed._thread.join(60)
    assert capture.released


@pytest.mark.parametrize("mode", [{"size": (800, 600)}, {"fps": 60}])
def test_a_mode_that_the_device_lacks_is_refused(capture, mode):
    with pytest.raises(InputError, match="nearest is size=640x480,fps=30"):
        open_device(0, **mode)
    assert capture.released
