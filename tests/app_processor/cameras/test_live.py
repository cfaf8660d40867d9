import math
import time

import numpy as np
import pytest

from tests.app_processor.cameras.fakes import Scripted, moment, plain
from tickguard.app_processor.cameras import Frame, live
from tickguard.app_processor.cameras.live import LiveFeed
from tickguard.protocol.errors import InputError


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(live, "FAILURE_PAUSE_S", 0.001)
    monkeypatch.setattr(live, "REPEAT_PAUSE_S", 0.0)
    camera = Scripted()
    feed = LiveFeed(camera, "scripted", latency_ms=80)
    yield camera, feed
    feed._closing.set()
    camera.end()
    feed.close()


def shades(view):
    return view.frames[:, 0, 0, 0].tolist()


def test_a_capture_time_becomes_a_tick_that_is_never_late(rig):
    camera, feed = rig
    camera.give(Frame(plain(1), 2.0009))
    assert feed.view(moment(clock_offset=-1500.0)).tick == 500


def test_a_frame_without_a_time_is_dated_before_the_call_that_fetched_it(rig):
    camera, feed = rig
    camera.give()
    waiting = time.monotonic()
    time.sleep(0.02)
    camera.give(plain(1))
    assert feed.view(moment()).tick <= waiting * 1000 - 80


@pytest.mark.parametrize("repeats", [[3, 3, 3], [1, 2, 3, 1, 2, 3]], ids=["one", "a ring"])
def test_repeated_pixels_are_not_new_whatever_their_time(rig, repeats):
    camera, feed = rig
    camera.give(*(Frame(plain(shade), 1.0 + i) for i, shade in enumerate([1, 2, 3, *repeats])))
    view = feed.view(moment())
    assert (view.tick, view.trouble) == (3000, "it keeps giving the same frame")
    camera.give(Frame(plain(4), 20.0))
    view = feed.view(moment())
    assert (view.tick, view.trouble) == (20_000, "")


def test_one_changed_pixel_is_a_new_frame_even_in_a_reused_buffer(rig):
    camera, feed = rig
    buffer = plain(9)
    camera.give(Frame(buffer, 1.0))
    buffer[-1, -1, -1] += 1
    assert feed.view(moment()).frames.max() == 9
    camera.give(Frame(buffer, 2.0))
    assert feed.view(moment()).tick == 2000


def test_history_is_padded_and_then_spaced_at_the_policys_rate(rig):
    camera, feed = rig
    camera.give(Frame(plain(0), 0.0))
    assert shades(feed.view(moment(history=3, period=100))) == [0, 0, 0]
    camera.give(*(Frame(plain(i), i / 50) for i in range(1, 31)))
    assert shades(feed.view(moment(history=3, period=100))) == [20, 25, 30]


def test_a_fast_camera_under_a_slow_policy_keeps_few_frames(rig):
    camera, feed = rig
    camera.give(Frame(plain(0), 0.0))
    feed.view(moment(history=2, period=1000))
    camera.give(*(Frame(plain(i), i / 100) for i in range(1, 251)))
    older, newest = shades(feed.view(moment(history=2, period=1000)))
    assert newest == 250
    assert abs(older - 150) <= 100 / live.PER_PERIOD
    assert len(feed._frames) <= live.PER_PERIOD + 3


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (OSError("unplugged"), "unplugged"),
        (None, "an array or a Frame, not NoneType"),
        ((True, plain(2)), "not tuple"),
        (np.zeros((6, 8, 3)), "not float64 [6, 8, 3]"),
        (np.zeros((3, 6, 8), np.uint8), "not uint8 [3, 6, 8]"),
        (plain(2, (12, 16)), "changed size, to 16x12"),
        (Frame(plain(2), 1.7e9), "time.monotonic()"),
        (Frame(plain(2), math.nan), "time.monotonic()"),
        (Frame(plain(2), 0.5), "backwards"),
    ],
)
def test_a_bad_read_renews_nothing_and_is_explained(rig, bad, cause):
    camera, feed = rig
    camera.give(Frame(plain(1), 1.0), bad)
    view = feed.view(moment())
    assert (shades(view), view.tick) == ([1], 1000)
    assert cause in view.trouble
    camera.give(Frame(plain(3), 2.0))
    assert feed.view(moment()).tick == 2000


def test_a_camera_that_is_frozen_from_the_start_does_not_count_as_working(rig, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE_S", 0.01)
    camera, feed = rig
    camera.give(*[plain(0)] * 5)
    with pytest.raises(InputError, match="same frame"):
        feed.wait()
    camera.give(plain(1), plain(2))
    feed.wait()
