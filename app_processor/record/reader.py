"""Reading a run back, whether it finished, was killed or is still going."""

import json
import math
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from mcap.exceptions import McapError
from pydantic import TypeAdapter, ValidationError
from zstandard import ZstdError

from tickguard.app_processor.record import layout, scan
from tickguard.app_processor.record.folder import RECORD, TICKS, part_folders
from tickguard.app_processor.record.layout import JSON, Event, Proposal, ProposalBatch, StoredScale
from tickguard.app_processor.runtime.events import MAP_TOPIC, OBSTACLES_TOPIC
from tickguard.protocol.arrays import Words
from tickguard.protocol.errors import InputError
from tickguard.protocol.robot.obstacles import ObstacleList
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import Trace, join

BLOCK_ROWS = 32_000  # a block is yielded once it has this many
BATCH_BYTES = 128 << 10  # and a batch of proposals once it has this much JSON

_TABLE = TypeAdapter(dict[str, JSON])
_COUNTS = TypeAdapter(dict[str, int])

Item = TypeVar("Item", bound=Sized)


@dataclass(frozen=True)
class Run:
    """A recorded run. Each method reads the file anew, and only `trace` holds all of it."""

    path: Path
    scale: StoredScale
    about: dict[str, JSON]
    finished: bool
    outcome: dict[str, JSON]  # empty unless it finished
    dropped: dict[str, int]  # rows, proposals and events that the disk was too slow for
    _shared: scan.Messages | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def profile(self) -> Profile:
        return self.scale.profile

    @cached_property
    def start_tick(self) -> int | None:
        """When the first sample or action was due; None if the run never got there."""
        return next((event.tick for event in self.events() if event.kind == "start"), None)

    @property
    def end_tick(self) -> float:
        """When the host began to close the run; infinite if it never did."""
        end = self.outcome.get("end_tick")
        return end if isinstance(end, int | float) else math.inf

    @property
    def warnings(self) -> list[str]:
        """For whoever uses its rows."""
        text = f"{self.folder}: the run did not finish; this is what it had recorded"
        return [] if self.finished else [text]

    def blocks(self) -> Iterator[Trace]:
        """Every row in order, some thousands at a time. No block is empty."""
        return map(join, self.pieces())

    def pieces(self) -> Iterator[list[Trace]]:
        """The parts of each block, not yet joined."""
        # glibc would give each block's arrays back to the system, and fault them in again for
        # the next. Once it has freed one array this large, it keeps twice as much.
        np.empty(31 << 20, np.uint8)
        return _batches(self._parts(), BLOCK_ROWS)

    def trace(self) -> Trace:
        """Every row at once: about 200 bytes each."""
        return join([Trace.from_rows(self.scale, self.scale.to_rows(b"")), *self._parts()])

    def proposals(self) -> Iterator[Proposal]:
        return chain.from_iterable(self.proposal_batches())

    def proposal_batches(self) -> Iterator[ProposalBatch]:
        with _reading(self.path):
            for batch in _batches(self._messages.read(layout.PROPOSALS_TOPIC), BATCH_BYTES):
                yield layout.decode_proposals(batch, self.profile.names)

    def events(self) -> Iterator[Event]:
        with _reading(self.path):
            for data in self._messages.read(layout.EVENTS_TOPIC):
                yield Event.model_validate_json(data)

    def messages(self, topic: str) -> Iterator[dict[str, JSON]]:
        """Those that `Recorder.message` wrote. Each has a `tick`."""
        with _reading(self.path):
            yield from map(_TABLE.validate_json, self._messages.read(topic))

    def obstacle_lists(self) -> Iterator[tuple[int, int, ObstacleList]]:
        """Each that was sent to the governor, after its tick and its sequence number."""
        with _reading(self.path):
            for data in self._messages.read(OBSTACLES_TOPIC):
                yield layout.decode_obstacles(data)

    def frame_counts(self) -> dict[str, dict[str, int]]:
        """By camera, the `frames` in its video and those that were `lost`."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        with _reading(self.path):
            for each in self.messages(layout.VIDEO_TOPIC):
                more = _COUNTS.validate_python({key: each[key] for key in ("frames", "lost")})
                counts[str(each["camera"])].update(more)
        return {camera: dict(total) for camera, total in counts.items()}

    def together(self, brief: bool = False) -> "Run":
        """A copy on which reading rows, proposals and events side by side unpacks the file once.

        With `brief` it has only those proposals that may hold a value that is not finite.
        """
        keep = {layout.EVENTS_TOPIC: b"", layout.PROPOSALS_TOPIC: b"null" if brief else b""}
        keep |= dict.fromkeys((layout.VIDEO_TOPIC, OBSTACLES_TOPIC, MAP_TOPIC), b"")
        return self if self._shared else replace(self, _shared=scan.Messages(self.path, keep))

    @property
    def _messages(self) -> scan.Messages:
        return self._shared or scan.Messages(self.path)

    def _parts(self) -> Iterator[Trace]:
        newest, followed = None, 0
        with _reading(self.path):
            for data in self._messages.ticks():
                part, followed = layout.decode_ticks(data, self.scale)
                newest = int(part.ticks[-1])
                yield part
        if not self.finished:
            for rows in raw_rows(self.folder / TICKS, self.scale, followed):
                part = Trace.from_rows(self.scale, rows, newest)
                newest = int(part.ticks[-1])
                yield part


def open_run(folder: Path) -> Run:
    """Open a run by its folder, or by the record itself."""
    with _reading(folder):
        path = folder if folder.is_file() else folder / RECORD
        if not path.is_file():
            cause = f"not a run: it holds no {RECORD}" if folder.is_dir() else "no such run folder"
            raise InputError(f"{folder}: {cause}")
    with _reading(path):
        records = scan.metadata(path)
        first = next(records, None)
        if first is None or first.name != layout.HEAD:
            raise InputError(f"{path}: an MCAP file, but not a record made by tickguard")
        head = first.metadata
        if (version := int(head["version"])) > layout.VERSION:
            raise InputError(
                f"{path}: version: {version} is newer than this release reads "
                f"({layout.VERSION}); upgrade tickguard"
            )
        end = {}
        for record in records:
            if record.name == layout.END:
                end = record.metadata
        return Run(
            path,
            StoredScale.model_validate_json(head["scale"]),
            _TABLE.validate_python(json.loads(head["about"])),
            finished=bool(end),
            outcome=_TABLE.validate_python(json.loads(end.get("outcome", "{}"))),
            dropped=_COUNTS.validate_json(end.get("dropped", "{}")),
        )


def open_parts(folder: Path) -> list[Run]:
    """Each part of a daemon's folder, oldest first. Any other run is its own one part."""
    home = folder.parent if folder.name == RECORD and folder.is_file() else folder
    parts = [part for part in part_folders(home) if (part / RECORD).exists()]
    return [open_run(part) for part in parts or [folder]]


def raw_rows(path: Path, scale: StoredScale, skip: int) -> Iterator[Words]:
    """The whole rows of a file like ticks.bin after the first `skip`; none if it is absent."""
    with _reading(path):
        if not path.is_file():
            return
        with path.open("rb") as file:
            file.seek(skip * scale.row_bytes)
            while len(rows := scale.to_rows(file.read(BLOCK_ROWS * scale.row_bytes))):
                yield rows
                if len(rows) < BLOCK_ROWS:  # the writer may be halfway through the next row
                    return


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Each ends with the item that brings the sum of their lengths to `size`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + len(item)) >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "message"
        raise InputError(f"{path}: damaged: {field}: {first['msg']}") from None
    except KeyError as error:
        raise InputError(f"{path}: damaged: {error} is missing") from None
    except (ValueError, OverflowError, RecursionError, McapError, ZstdError, struct.error) as error:
        cause = str(error) or "a record ends early"
        raise InputError(f"{path}: damaged, or not a record made by tickguard: {cause}") from None
