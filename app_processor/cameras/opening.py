"""Opening a run's cameras."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from tickguard.app_processor.cameras import Camera, Cameras, Feed
from tickguard.app_processor.cameras.live import LATENCY_MS, LiveFeed
from tickguard.app_processor.cameras.mount import Mount
from tickguard.app_processor.cameras.opencv import VideoFeed, open_device
from tickguard.app_processor.cameras.realsense import open_realsense
from tickguard.app_processor.cameras.recorded import RecordedDepth
from tickguard.app_processor.cameras.spec import MAX_CAMERAS, TAKES, Spec, parse_source
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.errors import InputError

CameraSource = str | int | Path | Camera
BY_THE_CLOCK = "a real camera cannot keep to --virtual-time; use a video file or sim"


def open_cameras(
    specs: Mapping[str, CameraSource],
    simulate: Callable[[Spec], Feed] | None = None,
    virtual_time: bool = False,
) -> Cameras:
    """Open each source and see it give frames, or else raise `InputError` with none left open.

    `simulate` opens a camera of the simulated robot, if there is one.
    """
    if not isinstance(specs, Mapping) or not all(isinstance(name, str) for name in specs):
        raise InputError("cameras: should map names to sources, as in {'top': 0}")
    if len(specs) > MAX_CAMERAS:
        raise InputError(f"--camera: {len(specs)} cameras; the limit is {MAX_CAMERAS}")

    def start(source: CameraSource) -> Feed:
        if not isinstance(source, str | int | Path):
            return _own(source, virtual_time)
        spec = parse_source(str(source.absolute() if isinstance(source, Path) else source))
        if spec.kind == "video":
            return _video(spec)
        if spec.kind in ("device", "realsense"):
            feed = _device(spec, virtual_time)
        elif simulate is None:
            raise InputError("it is for a simulation, and cannot guide a real arm")
        elif spec.kind == "recorded":
            feed = RecordedDepth(expand_home(spec.target), spec.options)
        else:
            feed = simulate(spec)
        feed.mount = spec.mount or feed.mount
        return feed

    cameras = Cameras()
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(cameras.close)
        for name, source in specs.items():
            with _naming(name, source):
                cameras.feeds[name] = start(source)
        for name, feed in cameras.feeds.items():  # devices start up side by side
            if isinstance(feed, LiveFeed):
                with _naming(name, specs[name]):
                    feed.wait()
                    if feed.has_depth and (mount := getattr(specs[name], "mount", None)):
                        feed.mount = _own_mount(mount)
        on_failure.pop_all()
    return cameras


def gives_depth(sources: object) -> bool:
    """Whether one of them will, before any is opened. What is wrong with them is told then."""
    for source in sources.values() if isinstance(sources, Mapping) else ():
        with contextlib.suppress(InputError):
            if not isinstance(source, str | Path):
                if getattr(source, "mount", None):
                    return True
            elif "mount" in TAKES[parse_source(str(source)).kind]:
                return True
    return False


def _own(camera: Camera, virtual_time: bool) -> Feed:
    kind = type(camera).__name__
    if not callable(getattr(camera, "read", None)):
        raise InputError(f"should be a number, a path or an object with read(), not {kind}")
    if virtual_time:
        raise InputError(BY_THE_CLOCK)
    return LiveFeed(camera, kind)


def _own_mount(path: object) -> Mount:
    if not isinstance(path, str | Path):
        raise InputError(f"mount: should be the path of a file, not {type(path).__name__}")
    return Mount.read(path)


def _device(spec: Spec, virtual_time: bool) -> Feed:
    if virtual_time:
        raise InputError(BY_THE_CLOCK)
    options = spec.options
    if spec.kind == "realsense":
        return open_realsense(spec.target, options)
    device = int(spec.target) if spec.target.isdigit() else spec.target
    latency_ms = LATENCY_MS if options.latency_ms is None else options.latency_ms
    return open_device(device, options.size, options.fps, latency_ms)


def _video(spec: Spec) -> Feed:
    path = expand_home(spec.target)
    if (path / "depth.txt").is_file():
        raise InputError(f"it is a folder; for its depth, give {path / 'depth.txt'}")
    if not path.is_file():
        raise InputError("no such file; a source is a device's number or path, a video, or sim")
    return VideoFeed(path, spec.options.fps)


@contextlib.contextmanager
def _naming(name: str, source: CameraSource) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        shown = f" ({source})" if isinstance(source, str | int | Path) else ""
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"camera '{name}'{shown}: {cause}") from None
