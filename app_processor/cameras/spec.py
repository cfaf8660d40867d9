"""A camera as users spell it: `NAME=SOURCE[,KEY=VALUE...]`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from tickguard.app_processor.cameras.mount import Mount
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError

MAX_SIDE = 4096
MAX_CAMERAS = 16
OPTION = re.compile(r"(.*),\s*(\w+)\s*=([^,/\\]*)", re.DOTALL)
PATH_OPTION = re.compile(r"(.*),\s*(mount)\s*=([^,]*)", re.DOTALL | re.IGNORECASE)
NAMED = re.compile(r"(sim|sim-depth|realsense)(?::(.*))?", re.IGNORECASE)
TAKES = {
    "device": {"size", "fps", "latency_ms"},
    "video": {"fps"},
    "sim": {"size", "fps"},
    "sim-depth": {"size", "fps", "mount", "noise"},
    "realsense": {"size", "fps", "mount", "latency_ms"},
    "recorded": {"unit", "intrinsics", "mount"},
}


def _sides(text: str) -> list[str]:
    if not re.fullmatch(r"\d{1,9}x\d{1,9}", text):
        raise ValueError("should be WIDTHxHEIGHT, as in 640x480")
    return text.split("x")


def _pinhole(text: str) -> list[str]:
    if text.count(":") != 3:
        raise ValueError("should be fx:fy:cx:cy in pixels, as in 525:525:319.5:239.5")
    return text.split(":")


def _unit(metres: float) -> float:
    if not 0 < metres <= 0.01:
        raise ValueError("should be the metres in one count, such as 0.001 for millimetres")
    return metres


Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]


class Options(Table):
    size: Annotated[tuple[Side, Side], BeforeValidator(_sides)] | None = None
    fps: float | None = Field(None, gt=0, le=1000)
    latency_ms: float | None = Field(None, ge=0, le=60_000)
    mount: str | None = Field(None, min_length=1)  # a file
    noise: float | None = Field(None, ge=0, le=10)  # times the usual
    unit: Annotated[float, AfterValidator(_unit)] | None = None
    intrinsics: Annotated[tuple[float, ...], BeforeValidator(_pinhole)] | None = None


@dataclass(frozen=True)
class Spec:
    kind: str  # in TAKES
    target: str  # a device's number or path, a file, or the name of a camera of the model
    options: Options
    mount: Mount | None = None  # as read from its file


def parse_cameras(flags: Iterable[str]) -> dict[str, str]:
    """The source of each camera, from the values of `--camera`."""
    sources: dict[str, str] = {}
    for flag in flags:
        name, _, source = (part.strip() for part in flag.partition("="))
        if not (name and source) or "," in name:
            raise InputError(f"--camera {flag}: write NAME=SOURCE, as in top=0 or top=clip.mp4")
        if name in sources:
            raise InputError(f"--camera {flag}: the name '{name}' is used twice")
        sources[name] = source
    return sources


def anchor_mount(flag: str, folder: Path) -> str:
    """The flag, with the path of its mount starting from `folder`."""
    option = re.compile(r"(,\s*mount\s*=)([^,]+)", re.IGNORECASE)
    return option.sub(lambda match: f"{match[1]}{folder / expand_home(match[2].strip())}", flag)


def parse_source(text: str) -> Spec:
    """Errors name the cause alone."""
    keys: dict[str, str] = {}
    while match := OPTION.fullmatch(text) or PATH_OPTION.fullmatch(text):
        text, key = match[1], match[2].lower()
        if key in keys:
            raise InputError(f"{key} is given twice")
        keys[key] = match[3].strip() if key == "mount" else match[3].strip().lower()
    options, target = check_table(keys, Options, "option"), text.strip()
    kind = "recorded" if target.lower().endswith(".txt") else "video"
    if re.fullmatch(r"[0-9]{1,4}|/dev/(?!shm/).+", target):
        kind = "device"
    elif match := NAMED.fullmatch(target):
        kind, target = match[1].lower(), (match[2] or "").strip()
    if spare := sorted(keys.keys() - TAKES[kind]):
        raise InputError(f"a {kind} camera takes {', '.join(sorted(TAKES[kind]))}, not {spare[0]}")
    return Spec(kind, target, options, Mount.read(options.mount) if options.mount else None)
