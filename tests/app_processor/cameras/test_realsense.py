"""The real library, with its software device in place of a camera."""

from types import SimpleNamespace

import numpy as np
import pyrealsense2 as rs
import pytest

from tickguard.app_processor.cameras import realsense
from tickguard.app_processor.cameras.depth import rays
from tickguard.app_processor.cameras.opening import open_cameras
from tickguard.app_processor.cameras.spec import parse_source
from tickguard.protocol.errors import InputError

CLOCKS = rs.timestamp_domain


class Device:
    def __init__(self, serial, coeffs=(0,) * 5):
        self.device, self.lens, stream = rs.software_device(), rs.intrinsics(), rs.video_stream()
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.sensor, lens = self.device.add_sensor("Depth"), self.lens
        self.sensor.add_read_only_option(rs.option.depth_units, 0.001)
        lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 64, 48, 50, 51, 32.4, 23.1
        lens.coeffs = coeffs
        stream.type, stream.fmt, stream.intrinsics = rs.stream.depth, rs.format.z16, lens
        stream.width, stream.height, stream.fps, stream.bpp = 64, 48, 30, 2
        self.profile = self.sensor.add_video_stream(stream).as_video_stream_profile()

    def send(self, count=5000, stamp=0.0, clock=CLOCKS.global_time):
        frame = rs.software_video_frame()
        frame.pixels, frame.bpp, frame.stride = np.full((48, 64), count, np.uint16), 2, 128
        frame.profile, frame.depth_units = self.profile, 0.0001  # as a D405's
        frame.timestamp, frame.domain = 1000 * stamp, clock
        self.sensor.on_video_frame(frame)


@pytest.fixture
def plugged(monkeypatch):
    """A context does not list a software device, so this list stands in for the bus."""
    devices = []
    monkeypatch.setattr(rs, "context", lambda: SimpleNamespace(devices=[d.device for d in devices]))
    monkeypatch.setattr(realsense, "WAIT_MS", 20)
    return devices


def opened(serial=""):
    return realsense._RealSense(serial, parse_source("realsense,size=64x48").options)


def test_the_newest_frame_is_lifted_as_the_library_lifts_it(plugged):
    plugged.append(device := Device("12"))
    camera = opened()
    device.send(4000)
    device.send(5000)
    frame = camera.read()
    point = rays(np.array(frame.intrinsics), (48, 64))[5, 60] * frame.depth[5, 60]
    assert point == pytest.approx(rs.rs2_deproject_pixel_to_point(device.lens, [60, 5], 0.5))
    camera.release()


@pytest.mark.parametrize(
    ("clock", "age", "exposure", "older"),
    [
        (CLOCKS.global_time, 100.0, 8000, 100.008),
        (CLOCKS.global_time, 100.0, None, 100.05),
        (CLOCKS.system_time, 100.0, 8000, 100.05),
        (CLOCKS.hardware_clock, 100.0, 8000, 0.05),
        (CLOCKS.global_time, -100.0, 8000, 0.05),  # the wall clock has been set back
    ],
)
def test_a_frames_time_is_read_by_its_clock(plugged, monkeypatch, clock, age, exposure, older):
    monkeypatch.setattr(realsense, "time", SimpleNamespace(time=lambda: 2e9, monotonic=lambda: 500))
    plugged.append(device := Device("12"))
    camera = opened()
    if exposure:
        device.sensor.set_metadata(rs.frame_metadata_value.actual_exposure, exposure)
    device.send(stamp=2e9 - age, clock=clock)
    assert camera.read().time == pytest.approx(500 - older, abs=1e-4)
    camera.release()


def test_after_an_unplugging_only_the_same_camera_is_taken_up(plugged, monkeypatch):
    monkeypatch.setattr(realsense, "REOPEN_S", 0)
    plugged.append(Device("12"))
    camera = opened()
    plugged[:] = [Device("34")]
    for cause in ("check its cable", "realsense:34"):
        with pytest.raises(InputError, match=cause):
            camera.read()
    monkeypatch.setattr(realsense, "REOPEN_S", 60)
    plugged.append(device := Device("12"))
    with pytest.raises(InputError, match="no frames"):
        camera.read()
    device.send()
    assert camera.read().depth[0, 0] == pytest.approx(0.5)
    camera.release()


@pytest.mark.parametrize(
    ("devices", "source", "cause"),
    [
        ([], "realsense", "no RealSense is plugged in"),
        ([("12",), ("34",)], "realsense", "realsense:12 or realsense:34"),
        ([("12",)], "realsense:12", "the nearest is size=64x48,fps=30"),
        ([("12", (0.1, 0, 0, 0, 0))], "realsense,size=64x48", "not rectified"),
    ],
)
def test_a_camera_that_cannot_be_used_is_refused_with_the_cause(plugged, devices, source, cause):
    plugged += [Device(*each) for each in devices]
    with pytest.raises(InputError, match=cause):
        open_cameras({"desk": source})
