"""The open run.mcap. Every call may block on the disk, and a failed write ends the record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from mcap.writer import Writer

from tickguard.app_processor.record import foxglove, layout
from tickguard.app_processor.record.layout import JSON, Proposal, StoredScale
from tickguard.app_processor.scene.parts import is_drawable
from tickguard.protocol.arrays import Words
from tickguard.protocol.trace import Trace

NS_PER_TICK = 1_000_000
STATE_TICKS = 10  # between /state messages
TRANSFORM_TICKS = 40  # and /tf messages; Foxglove interpolates
MESSAGE_ROWS = 2048  # in one /ticks message, at most


class Sink:
    """Writes messages, and counts in `lost` those that a failing disk did not take."""

    def __init__(self, path: Path, scale: StoredScale, about: dict[str, JSON]) -> None:
        head = {
            "version": str(layout.VERSION),
            "scale": scale.model_dump_json(by_alias=True, exclude_none=True),
            "about": json.dumps(about, default=str),
        }
        self.error: str | None = None
        self.lost = {"rows": 0, "proposals": 0, "events": 0}
        self._unflushed = dict(self.lost)
        self._path = path
        self._scale = scale
        self._encode_states = layout.StateEncoder(scale.profile.names)
        self._arm = foxglove.ArmEncoder(scale.profile) if is_drawable(scale.profile) else None
        schemas = {
            topic: (f"tickguard.{topic[1:].title()}", schema)
            for topic, schema in layout.schemas(scale.profile).items()
        } | (foxglove.schemas() if self._arm else {})
        self._newest: int | None = None
        self._file = path.open("xb")
        self._mcap = Writer(self._file, enable_data_crcs=True)
        self._channels: dict[str, int] = {}
        with self._guard():
            self._mcap.start(library="tickguard")
            self._mcap.add_metadata(layout.HEAD, head)
            for topic, (name, schema) in schemas.items():
                number = self._mcap.register_schema(name, "jsonschema", json.dumps(schema).encode())
                self._channels[topic] = self._mcap.register_channel(topic, "json", number)
            self._mcap.flush()

    def rows(self, rows: Words, followed: int = 0) -> None:
        """For rows copied from ticks.bin, `followed` counts its rows up to the last of these."""
        self._unflushed["rows"] += len(rows)
        for first in range(0, len(rows), MESSAGE_ROWS):
            trace = Trace.from_rows(self._scale, rows[first : first + MESSAGE_ROWS], self._newest)
            if self._arm:
                if self._newest is None:
                    self._add(foxglove.SCENE_TOPIC, trace.ticks[:1].tolist(), [self._arm.scene])
                shown = self._every(TRANSFORM_TICKS, trace)
                self._add(foxglove.TF_TOPIC, shown.ticks.tolist(), self._arm.transforms(shown))
            states = self._every(STATE_TICKS, trace)
            self._newest = int(trace.ticks[-1])
            self._add(layout.STATE_TOPIC, states.ticks.tolist(), self._encode_states(states))
            copied = max(0, followed - (len(rows) - first - len(trace)))
            self._add(layout.TICKS_TOPIC, [self._newest], [layout.encode_ticks(trace, copied)])

    def proposal(self, proposal: Proposal) -> None:
        try:
            data = layout.encode_proposal(proposal, self._scale.profile.names)
        except ValueError:  # it does not fit this robot, so it was never sent
            self.lost["proposals"] += 1
            return
        self._unflushed["proposals"] += 1
        self._add(layout.PROPOSALS_TOPIC, [proposal.tick], [data])

    def event(self, tick: int, kind: str, text: str, **fields: list[str]) -> None:
        self.message(layout.EVENTS_TOPIC, tick, layout.encode_event(tick, kind, text, **fields))

    def message(self, topic: str, tick: int, data: bytes) -> None:
        self._unflushed["events"] += 1
        self._add(topic, [tick], [data])

    def flush(self) -> None:
        """Pass buffered data to the operating system, so that it survives a killed process."""
        if not self.error:
            with self._guard():
                self._mcap.flush()
        for kind, count in self._unflushed.items():
            self.lost[kind] += count if self.error else 0
            self._unflushed[kind] = 0

    def close(self, outcome: dict[str, JSON], dropped: dict[str, int]) -> None:
        if not self.error:
            with self._guard():
                end = {"outcome": json.dumps(outcome, default=str), "dropped": json.dumps(dropped)}
                self._mcap.add_metadata(layout.END, end)
                self._mcap.finish()
                self._file.flush()
        with suppress(OSError):  # an earlier write has already reported the error
            self._file.close()

    def _every(self, ticks: int, trace: Trace) -> Trace:
        """The first row in each stretch of that many ticks."""
        before = -1 if self._newest is None else self._newest // ticks
        return trace[np.diff(trace.ticks // ticks, prepend=before) != 0]

    def _add(self, topic: str, ticks: list[int], messages: list[bytes]) -> None:
        if self.error:
            return
        with self._guard():
            for tick, data in zip(ticks, messages, strict=True):
                time = max(tick, 0) * NS_PER_TICK
                self._mcap.add_message(self._channels[topic], time, data, time)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Readers stop at a partly written chunk, so nothing after one could be read.
            self.error = f"{self._path}: {error.strerror}; the record ends there"
