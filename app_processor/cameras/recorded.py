"""A recorded depth camera, laid out as in the TUM RGB-D benchmark."""

import math
from pathlib import Path

import numpy as np

from tickguard.app_processor.cameras.base import DepthFeed, Moment, Scan
from tickguard.app_processor.cameras.depth import check_depth, from_counts, pinhole
from tickguard.app_processor.cameras.spec import Options
from tickguard.protocol.arrays import Depth, Floats
from tickguard.protocol.config.files import read_utf8
from tickguard.protocol.errors import InputError

SLOWEST_MS = 5000  # from frame to frame. Times that are further apart are not in seconds


class RecordedDepth(DepthFeed):
    """Played once from `start_tick`, as a video is. Each line of `path` is a time and a file."""

    def __init__(self, path: Path, options: Options) -> None:
        if options.unit is None or options.intrinsics is None:
            raise InputError(
                "give the metres in one count, and fx:fy:cx:cy in pixels, as in "
                ",unit=0.0002,intrinsics=525:525:319.5:239.5"
            )
        self.label, self._unit = f"recorded depth {path.name}", options.unit
        self._intrinsics = pinhole(*options.intrinsics)
        self._times, self._files = _read_list(path)
        self.age_ms = float(np.median(np.diff(self._times)))
        if self.age_ms > SLOWEST_MS:
            raise InputError(f"frames are {self.age_ms / 1000:g} s apart; give times in seconds")
        self._shown = 0, self._read(0)

    def scan(self, moment: Moment) -> Scan:
        elapsed = moment.tick - moment.start_tick
        wanted = max(int(self._times.searchsorted(elapsed + 1e-3)) - 1, 0)
        index, frame = self._shown
        trouble = "its recording has ended" if wanted == len(self._times) - 1 else ""
        try:
            if wanted != index:
                index, frame = self._shown = wanted, self._read(wanted)
        except InputError as error:
            trouble = str(error)
        shown = math.floor(moment.start_tick + self._times[index])
        return Scan(*frame, min(shown, moment.tick), trouble)

    def _read(self, index: int) -> tuple[Depth, Floats]:
        from PIL import Image as Picture

        file = self._files[index]
        try:
            with Picture.open(file, formats=["PNG"]) as picture:
                if not picture.mode.startswith("I"):
                    raise InputError(f"it is {picture.mode}, and should be 16-bit grey")
                return check_depth(from_counts(np.asarray(picture), self._unit), self._intrinsics)
        except (OSError, SyntaxError, ValueError, Picture.DecompressionBombError) as error:
            cause = error if isinstance(error, InputError) else "not a PNG file that can be read"
            raise InputError(f"{file.name}: {cause}") from None


def _read_list(path: Path) -> tuple[Floats, list[Path]]:
    """Milliseconds since the first frame, and the files."""
    times, files = list[float](), list[Path]()
    for number, line in enumerate(read_utf8(path).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            seconds, name = line.split(maxsplit=1)
            times.append(float(seconds))
        except ValueError:
            raise InputError(f"line {number}: should be seconds, a space and a file") from None
        if not math.isfinite(times[-1]) or (files and times[-1] <= times[-2]):
            raise InputError(f"line {number}: its time should be after the one before")
        files.append(path.parent / name.strip())
        if not files[-1].is_file():
            raise InputError(f"line {number}: there is no file {files[-1]}")
    if len(files) < 2:
        raise InputError("it should list two frames or more")
    return 1000 * (np.array(times) - times[0]), files
