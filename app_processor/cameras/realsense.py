"""A RealSense camera's depth, through pyrealsense2.

It opens the depth sensor alone. Depth is not aligned to colour, which would cut its view and add
holes. The library's pipeline is not used: after an unplugging it blocks for 15 s.
"""

import contextlib
import math
import time
from types import ModuleType
from typing import Any

import numpy as np

from tickguard.app_processor.cameras.base import Frame
from tickguard.app_processor.cameras.depth import from_counts, pinhole
from tickguard.app_processor.cameras.live import LATENCY_MS, LiveFeed
from tickguard.app_processor.cameras.spec import Options
from tickguard.protocol.errors import InputError

SIZE, FPS = (640, 480), 30
WAIT_MS = 250  # for a frame
REOPEN_S = 3.0  # without any. A sensor that has just been opened is silent for a while too


def open_realsense(serial: str, options: Options) -> LiveFeed:
    """Without a serial number, the only one that is plugged in."""
    camera = _RealSense(serial, options)
    return LiveFeed(camera, f"RealSense {camera.serial}", release=camera.release)


def find_realsenses() -> list[str]:
    """Their serial numbers; none without the library."""
    with contextlib.suppress(InputError, RuntimeError):
        return list(_devices(_library().context()))
    return []


class _RealSense:
    def __init__(self, serial: str, options: Options) -> None:
        self.serial, self._rs = serial, _library()
        self._mode = *(options.size or SIZE), options.fps or FPS
        self._latency_s = (LATENCY_MS if options.latency_ms is None else options.latency_ms) / 1000
        self._captured = self._heard = -math.inf
        self._sensor: Any = None
        self._open()

    def read(self) -> Frame:
        if self._sensor is None:
            self._open()
        began = time.monotonic()
        delivered, frame = self._queue.try_wait_for_frame(WAIT_MS)
        if not delivered:
            if began - self._heard > REOPEN_S:
                self.release()
            raise InputError("the device gives no frames; check its cable")
        self._heard = time.monotonic()
        self._captured = max(self._captured, self._time(frame, began))
        depth = from_counts(np.asarray(frame.get_data()), frame.as_depth_frame().get_units())
        return Frame(None, self._captured, depth, self._intrinsics)

    def release(self) -> None:
        sensor, self._sensor = self._sensor, None
        for end in (sensor.stop, sensor.close) if sensor is not None else ():
            with contextlib.suppress(RuntimeError):  # it has been unplugged
                end()

    def _time(self, frame: Any, began: float) -> float:
        """When its exposure began, or earlier.

        A stamp is in milliseconds of the wall clock: `global_time` of the readout, and
        `system_time` of the arrival. The `hardware_clock` is the camera's own, and tells nothing.
        """
        clocks, exposure = self._rs.timestamp_domain, self._rs.frame_metadata_value.actual_exposure
        clock, age = frame.get_frame_timestamp_domain(), time.time() - frame.get_timestamp() / 1000
        if clock == clocks.hardware_clock or age < 0:
            return began - self._latency_s
        if clock == clocks.global_time and frame.supports_frame_metadata(exposure):
            return float(self._heard - age - frame.get_frame_metadata(exposure) / 1e6)
        return float(self._heard - age - self._latency_s)

    def _open(self) -> None:
        rs = self._rs
        try:
            self._context = rs.context()
            sensor = self._find(_devices(self._context)).first_depth_sensor()
            stream = self._choose(sensor.get_stream_profiles())
            lens = stream.get_intrinsics()
            if any(lens.coeffs):
                raise InputError("its depth is not rectified, as that of the D400 series is")
            self._intrinsics = pinhole(lens.fx, lens.fy, lens.ppx, lens.ppy)
            self._queue, self._heard = rs.frame_queue(1), time.monotonic()  # it keeps the newest
            sensor.open(stream)
            self._sensor = sensor
            sensor.start(self._queue)
        except RuntimeError as error:
            self.release()
            raise InputError(f"it is in use, or this user may not read it ({error})") from None

    def _find(self, devices: dict[str, Any]) -> Any:
        if not devices:
            raise InputError("no RealSense is plugged in, or this user may not read it")
        if not self.serial and len(devices) == 1:
            self.serial = next(iter(devices))
        if self.serial not in devices:
            found = " or ".join(f"realsense:{serial}" for serial in devices)
            raise InputError(f"name one that is plugged in: {found}")
        return devices[self.serial]

    def _choose(self, profiles: list[Any]) -> Any:
        depth = self._rs.stream.depth, self._rs.format.z16
        streams = [
            each.as_video_stream_profile()
            for each in profiles
            if (each.stream_type(), each.format()) == depth
        ]
        modes = {(each.width(), each.height(), each.fps()): each for each in streams}
        if not modes:
            raise InputError("it has no stream of depth")
        if self._mode not in modes:
            width, height, fps = min(modes, key=lambda mode: math.dist(mode, self._mode))
            raise InputError(f"it has no such mode; the nearest is size={width}x{height},fps={fps}")
        return modes[self._mode]


def _devices(context: Any) -> dict[str, Any]:
    serial = _library().camera_info.serial_number
    return {each.get_info(serial): each for each in context.devices if each.supports(serial)}


def _library() -> ModuleType:
    try:
        import pyrealsense2
    except ImportError as error:
        raise InputError(
            f"it needs pyrealsense2 ({error}); install tickguard with its realsense extra, and on "
            "Debian libusb-1.0-0"
        ) from None
    module: ModuleType = pyrealsense2
    return module
