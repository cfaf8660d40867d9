"""A camera as users spell it: `NAME=SOURCE[,KEY=VALUE...]`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tickguard.protocol.config.tables import Table, check_table
from tickguard.protocol.errors import InputError

MAX_SIDE = 4096
MAX_CAMERAS = 16
OPTION = re.compile(r"(.*),\s*(\w+)\s*=([^,/\\]*)", re.DOTALL)
Kind = Literal["device", "video", "sim"]
TAKES = {"device": {"size", "fps", "latency_ms"}, "video": {"fps"}, "sim": {"size"}}


def _sides(text: str) -> list[str]:
    if not re.fullmatch(r"\d{1,9}x\d{1,9}", text):
        raise ValueError("should be WIDTHxHEIGHT, as in 640x480")
    return text.split("x")


Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]


class Options(Table):
    size: Annotated[tuple[Side, Side], BeforeValidator(_sides)] | None = None
    fps: float | None = Field(None, gt=0, le=1000)
    latency_ms: float | None = Field(None, ge=0, le=60_000)


@dataclass(frozen=True)
class Spec:
    kind: Kind
    target: str  # a device's number or path, a file, or the name of a camera of the model
    options: Options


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


def parse_source(text: str) -> Spec:
    """Errors name the cause alone."""
    keys: dict[str, str] = {}
    while match := OPTION.fullmatch(text):
        text, key = match[1], match[2].lower()
        if key in keys:
            raise InputError(f"{key} is given twice")
        keys[key] = match[3].strip().lower()
    options, target = check_table(keys, Options, "option"), text.strip()
    kind: Kind = "video"
    if re.fullmatch(r"[0-9]{1,4}|/dev/(?!shm/).+", target):
        kind = "device"
    elif match := re.fullmatch(r"sim(?::(.*))?", target, re.IGNORECASE):
        kind, target = "sim", (match[1] or "").strip()
    if spare := sorted(keys.keys() - TAKES[kind]):
        raise InputError(f"a {kind} camera takes {', '.join(sorted(TAKES[kind]))}, not {spare[0]}")
    return Spec(kind, target, options)
