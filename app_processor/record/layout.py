"""The topics of run.mcap and their encodings. docs/records.md is the specification."""

import json
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
import orjson
import pybase64
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from tickguard.app_processor.runtime.events import MAP_TOPIC, OBSTACLES_TOPIC
from tickguard.protocol import codes, wire
from tickguard.protocol.arrays import Floats, Ints, Words
from tickguard.protocol.robot.envelope import LOWER, Envelope
from tickguard.protocol.robot.obstacles import Obstacle, ObstacleList, Sighting
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.trace import GAUGES, Trace, word_names

JSON: TypeAlias = Any

VERSION = 3  # a row may gain words within a version, but none may change its name or meaning
HEAD = "tickguard"  # metadata written first
END = "tickguard.end"  # and last, by a run that finishes
STATE_TOPIC = "/state"
EVENTS_TOPIC = "/events"
PROPOSALS_TOPIC = "/proposals"
TICKS_TOPIC = "/ticks"
VIDEO_TOPIC = "/video"

MAX_CHUNK_BYTES = 16 << 20  # of one MCAP record, packed or not
MAX_PROPOSAL_VALUES = 1 << 16  # later rows are not kept
MAX_EVENT_CHARS = 4096

Tick = Annotated[int, Field(gt=-(1 << 53), lt=1 << 53)]


class StoredScale(BaseModel):
    """The run's own scale between counts and units. A later release may compute another."""

    model_config = ConfigDict(frozen=True)

    profile: Profile
    window: int = Field(ge=1, le=wire.WRAP)
    lower_count: int = Field(ge=0, le=wire.WRAP)
    count_size: tuple[Annotated[FiniteFloat, Field(gt=0)], ...]
    words: tuple[str, ...] = Field(min_length=1, max_length=wire.MAX_FRAME_BYTES // 4)

    @classmethod
    def of(cls, profile: Profile) -> Self:
        envelope = Envelope(profile)
        return cls(
            profile=profile,
            window=envelope.window,
            lower_count=LOWER,
            count_size=tuple(envelope.count_size.tolist()),
            words=word_names(len(profile.joints)),
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.count_size) != len(self.profile.joints):
            raise ValueError("the scale does not fit the profile's joints")
        return self

    @property
    def row_bytes(self) -> int:
        return 4 * len(self.words)

    def to_units(self, counts: Floats | Ints) -> Floats:
        units = (counts - self.lower_count) * np.array(self.count_size)
        units += self.profile.lower
        return np.asarray(units)

    def to_rows(self, data: bytes | bytearray) -> Words:
        """The whole rows at the start of `data`, with their words where `wire` now has them."""
        count, width = len(data) // self.row_bytes, len(self.words)
        return self.reorder(np.frombuffer(data, "<u4", count * width).reshape(count, width))

    def reorder(self, stored: Words) -> Words:
        """A word that the run did not have is zero."""
        wanted = word_names(len(self.count_size))
        if wanted == self.words:
            return stored
        rows = np.zeros_like(stored, shape=(len(stored), len(wanted)))
        for index, name in enumerate(wanted):
            if name in self.words:
                rows[:, index] = stored[:, self.words.index(name)]
        return rows


class Event(BaseModel):
    """Something that the host noted, such as the "start", a "warning" or an injected "fault"."""

    model_config = ConfigDict(frozen=True)

    tick: Tick
    kind: str
    text: str
    barriers: list[str] = []  # for which the host reshaped a chunk,
    joints: list[str] = []  # and what that altered


@dataclass(frozen=True)
class Proposal:
    """A source's raw chunk, received at `tick`. Row i is due at tick `start + i * period`."""

    tick: int
    start: float
    period: float
    positions: Floats  # [rows, joints], in joint units
    latency_ms: float

    @property
    def due(self) -> Floats:
        return np.asarray(self.start + self.period * np.arange(len(self.positions)), np.float64)


@dataclass(frozen=True)
class ProposalBatch:
    """Proposals that follow one another, with each field of `Proposal` as an array."""

    tick: Ints
    start: Floats
    period: Floats
    latency_ms: Floats
    rows: Ints  # of each
    positions: Floats  # [the rows of all of them, joints]

    def __iter__(self) -> Iterator[Proposal]:
        times = (column.tolist() for column in (self.tick, self.start, self.period))
        positions = np.split(self.positions, np.cumsum(self.rows[:-1]))
        return map(Proposal, *times, positions, self.latency_ms.tolist())


class _ProposalMessage(BaseModel):
    tick: Tick
    start: FiniteFloat
    period: Annotated[FiniteFloat, Field(gt=0)]
    latency_ms: FiniteFloat
    positions: dict[str, list[float | None]]  # JSON has no NaN: what is not finite is null


class _ObstaclesMessage(BaseModel):
    tick: Tick
    sequence: int
    age_ms: Tick
    obstacles: list[dict[str, Any]]


class _TicksMessage(BaseModel):
    first_tick: Tick
    followed: int = Field(ge=0, lt=1 << 53)
    rows: str


_BYTE_WEIGHTS = 256 ** np.arange(4, dtype=np.uint32)
_ROWS_BEGIN = re.compile(rb'"rows"\s*:\s*"')


def encode_event(tick: int, kind: str, text: str, **fields: list[str]) -> bytes:
    kind, text = (part[:MAX_EVENT_CHARS].encode(errors="replace").decode() for part in (kind, text))
    event = Event(tick=tick, kind=kind, text=text, **fields)
    return event.model_dump_json().encode()


def encode_message(tick: int, fields: dict[str, JSON]) -> bytes:
    """An array that is not contiguous is left to `default`."""
    table = {"tick": tick} | fields
    return orjson.dumps(table, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def encode_proposal(proposal: Proposal, names: tuple[str, ...]) -> bytes:
    message = _ProposalMessage(
        tick=proposal.tick,
        start=proposal.start,
        period=proposal.period,
        latency_ms=proposal.latency_ms,
        positions=dict(zip(names, proposal.positions.T.tolist(), strict=True)),
    )
    return message.model_dump_json().encode()


def decode_proposals(payloads: list[bytes], names: tuple[str, ...]) -> ProposalBatch:
    columns, fields = [array("d") for _ in names], []
    for data in payloads:
        table, before = orjson.loads(data), len(columns[0])
        try:
            for column, name in zip(columns, names, strict=True):
                column.fromlist(table["positions"][name])
            table["positions"] = {}  # they are plain numbers, and need no second look
            message = _ProposalMessage.model_validate(table)
        except TypeError:
            message = _ProposalMessage.model_validate(table)
            for column, name in zip(columns, names, strict=True):
                column[before:] = array("d", np.array(message.positions[name], np.float64))
        if len({*map(len, columns)}) > 1:
            raise ValueError("a proposal's joints differ in length")
        rows = len(columns[0]) - before
        fields.append((message.tick, message.start, message.period, message.latency_ms, rows))
    tick, start, period, latency_ms, counts = map(np.array, zip(*fields, strict=True))
    return ProposalBatch(tick, start, period, latency_ms, counts, np.array(columns).T)


def decode_obstacles(data: bytes) -> tuple[int, int, ObstacleList]:
    sent, keys = _ObstaclesMessage.model_validate_json(data), Obstacle.__dataclass_fields__
    sightings = tuple(
        Sighting(Obstacle(*(each[key] for key in keys)), sent.tick - int(str(each["age_ms"])))
        for each in sent.obstacles
    )
    return sent.tick, sent.sequence, ObstacleList(sent.tick - sent.age_ms, sightings)


def encode_ticks(trace: Trace, followed: int) -> bytes:
    """Delta-encode the rows and transpose their bytes, so that runs of zeros compress well."""
    steps = np.diff(trace.rows, axis=0, prepend=np.uint32(0)).astype("<u4")
    rows = pybase64.b64encode(steps.view(np.uint8).T.tobytes())
    return b'{"first_tick":%d,"followed":%d,"rows":"%b"}' % (trace.ticks[0], followed, rows)


def decode_ticks(data: memoryview, scale: StoredScale) -> tuple[Trace, int]:
    """The rows, and how many rows of ticks.bin had been copied up to the last of them.

    In memory each word's values lie together, which is how they are read.
    """
    # Nearly all of the message is one string, which need not go through the JSON parser.
    start = found.end() if (found := _ROWS_BEGIN.search(data)) else len(data)
    end = start + bytes(data[start:]).find(b'"')
    message = _TicksMessage.model_validate_json(b"".join([data[:start], data[end:]]))
    planes = np.frombuffer(pybase64.b64decode_as_bytearray(data[start:end], validate=True), "u1")
    if not len(planes):
        raise ValueError("a block of ticks is empty")
    planes = planes.reshape(len(scale.words), 4, -1)
    first = planes[:, :, 0].copy().view("<u4")
    words, planes[:, :, 0] = first.repeat(planes.shape[2], axis=1), 0
    changing = np.flatnonzero(planes.reshape(len(words), -1).max(axis=1))
    steps = np.einsum("wbr,b->wr", planes[changing].astype(np.uint32), _BYTE_WEIGHTS)
    steps[:, :1] = first[changing]
    words[changing] = steps.cumsum(axis=1, out=steps)
    return Trace.from_rows(scale, scale.reorder(words.T), message.first_tick), message.followed


class StateEncoder:
    """Rows as /state messages, which are for a viewer's plots; /ticks is the exact record."""

    WORDS = (wire.STATE, wire.CAUSE, wire.LATENESS, wire.BAD_FRAMES, wire.ADMITTED)

    def __init__(self, names: tuple[str, ...]) -> None:
        joints = ",".join(json.dumps(name).replace("%", "%%") + ":%.7g" for name in names)
        self._template = (
            '{"tick":%d,"state":"%s","cause":"%s","evidence_age_ms":%d,"lateness_us":%d,'
            '"bad_frames":%d,"chunks_admitted":%d,'
            '"command":{' + joints + '},"measured":{' + joints + "}"
        )
        self._joints = joints

    def __call__(self, trace: Trace) -> list[bytes]:
        moving = np.isin(trace.word(wire.STATE), (wire.TRACK, wire.BRAKE))
        gauges = {name: getattr(trace, name) for name in GAUGES}
        gauges = {name: values for name, values in gauges.items() if np.nan_to_num(values).any()}
        template = "".join([self._template, *(f',"{n}":{{{self._joints}}}' for n in gauges), "}"])
        by_joint = np.hstack([trace.command, trace.measured, *map(np.nan_to_num, gauges.values())])
        columns = zip(
            trace.ticks.tolist(),
            np.where(moving, trace.evidence_age, 0).tolist(),
            trace.rows[:, self.WORDS].tolist(),
            by_joint.tolist(),
            strict=True,
        )
        return [
            (template % (tick, state_name(state), cause_name(cause), age, *counts, *pose)).encode()
            for tick, age, (state, cause, *counts), pose in columns
        ]


def state_name(code: int) -> str:
    return codes.STATES[code] if code < len(codes.STATES) else f"STATE_{code}"


def cause_name(code: int) -> str:
    return codes.CAUSES.get(code, f"cause_{code}")


def schemas(profile: Profile) -> dict[str, JSON]:
    """The JSON schema of each topic."""
    whole, number, text = {"type": "integer"}, {"type": "number"}, {"type": "string"}
    names = {"type": "array", "items": text}

    def table(**properties: JSON) -> JSON:
        return {"type": "object", "properties": properties}

    def by_joint(kind: JSON) -> JSON:
        return table(**{joint.name: kind | {"description": joint.unit} for joint in profile.joints})

    return {
        STATE_TOPIC: table(
            tick=whole,
            state=text,
            cause=text,
            evidence_age_ms=whole,
            lateness_us=whole,
            bad_frames=whole,
            chunks_admitted=whole,
            command=by_joint(number),
            measured=by_joint(number),
            **{name: table(**dict.fromkeys(profile.names, number)) for name in GAUGES},
        ),
        EVENTS_TOPIC: table(tick=whole, kind=text, text=text, barriers=names, joints=names),
        PROPOSALS_TOPIC: table(
            tick=whole,
            start=number,
            period=number,
            latency_ms=number,
            positions=by_joint({"type": "array", "items": number}),
        ),
        OBSTACLES_TOPIC: table(
            tick=whole, sequence=whole, age_ms=whole, obstacles={"type": "array", "items": table()}
        ),
        MAP_TOPIC: table(
            tick=whole,
            lower={"type": "array", "items": number},
            voxel=number,
            shape={"type": "array", "items": whole},
            cells=text | {"contentEncoding": "base64"},
        ),
        VIDEO_TOPIC: table(tick=whole, camera=text, frames=whole, lost=whole),
        TICKS_TOPIC: table(
            first_tick=whole, followed=whole, rows=text | {"contentEncoding": "base64"}
        ),
    }
