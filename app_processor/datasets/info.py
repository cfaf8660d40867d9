"""A LeRobot dataset's layout: the names of its columns, and its `meta/info.json`."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, Field

from tickguard.app_processor.datasets.grid import MAX_RATE_HZ, MIN_RATE_HZ
from tickguard.protocol.config.files import read_json
from tickguard.protocol.errors import InputError

ACTION, STATE, TIME, EPISODE = "action", "observation.state", "timestamp", "episode_index"
INTERVENTION, SUCCESS = "intervention", "next.success"
SCRIPTED = "scripted"  # ours, in `meta/episodes`
VERSIONS = ("v2.0", "v2.1", "v3.0")
PARQUET_AND_MP4 = (None, "lerobot")


class Feature(BaseModel):
    names: Any = None
    units: Any = None  # LeRobot does not write them, but `export` does
    dtype: Any = None
    info: Any = None
    video_info: Any = None

    @property
    def is_depth(self) -> bool:
        tables = [table for table in (self.info, self.video_info) if isinstance(table, dict)]
        return any(table.get("is_depth_map") or table.get("video.is_depth_map") for table in tables)


class Info(BaseModel):
    """The keys that tickguard uses; LeRobot writes many more."""

    codebase_version: str
    fps: float = Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)
    data_path: str
    video_path: str | None = None
    features: dict[str, Feature]
    chunks_size: int = Field(1000, ge=1)
    total_episodes: int | None = None
    storage_format: str | None = None

    @property
    def is_v2(self) -> bool:
        """Version 2 has a file for each episode; version 3 lists them in `meta/episodes`."""
        return self.codebase_version.startswith("v2")

    def names(self, feature: str) -> list[str] | None:
        """The names of a vector's elements, which LeRobot has stored in three ways."""
        names = self.features[feature].names if feature in self.features else None
        if isinstance(names, dict) and all(isinstance(at, int) for at in names.values()):
            names = sorted(names, key=names.__getitem__)
        elif isinstance(names, dict) and all(isinstance(part, list) for part in names.values()):
            names = [name for part in names.values() for name in part]
        return [str(name) for name in names] if names and isinstance(names, list) else None

    def units(self, feature: str) -> dict[str, str]:
        """By the name of each of a vector's elements; empty unless the dataset declares them."""
        names = self.names(feature) or []
        units = self.features[feature].units if names else None
        if not isinstance(units, list) or len(units) != len(names):
            return {}
        return dict(zip(names, map(str, units), strict=True))

    def data_file(self, folder: Path, **numbers: int) -> Path:
        return self._file(folder, "data_path", numbers)

    def video_file(self, folder: Path, video_key: str, **numbers: int) -> Path:
        return self._file(folder, "video_path", {"video_key": video_key, **numbers})

    def _file(self, folder: Path, key: str, fields: Mapping[str, int | str]) -> Path:
        """Fill in a path's pattern. `str.format` would allow attribute access and huge padding."""
        pattern = getattr(self, key) or ""

        def fill(match: re.Match[str]) -> str:
            value = fields.get(match[1], match[0])
            return value if isinstance(value, str) else format(value, match[2] or "")

        relative = PurePath(re.sub(r"\{(\w+)(?::(0?\dd))?\}", fill, pattern))
        where = f"{folder / 'meta' / 'info.json'}: {key}: {pattern!r:.200}"
        # Links are not resolved: the Hugging Face cache links every file to a store outside.
        if relative.anchor or ".." in relative.parts or "\0" in str(relative):
            raise InputError(f"{where} leads outside the dataset's folder")
        if "{" in str(relative):
            raise InputError(f"{where} may only use the fields {', '.join(fields)}")
        return folder / relative


def refuse_lfs_pointer(file: Path) -> None:
    """A clone from the Hugging Face Hub without Git LFS has pointers in place of large files."""
    with file.open("rb") as raw:
        if raw.read(24).startswith(b"version https://git-lfs"):
            raise InputError(f"{file}: only a Git LFS pointer; run 'git lfs pull'") from None


def read_info(folder: Path) -> Info:
    path = folder / "meta" / "info.json"
    if not path.is_file():
        raise InputError(f"{folder}: not a LeRobot dataset: it has no meta/info.json")
    info = read_json(path, Info)
    if info.codebase_version not in VERSIONS:
        raise InputError(
            f"{path}: codebase_version: {info.codebase_version!r:.40} is not one of "
            f"{', '.join(VERSIONS)}"
        )
    if info.storage_format not in PARQUET_AND_MP4:
        raise InputError(
            f"{path}: storage_format: {info.storage_format!r:.40} cannot be read; "
            "use the dataset's Parquet and MP4 form"
        )
    return info
