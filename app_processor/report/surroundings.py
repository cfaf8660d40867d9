"""The maps and live obstacles that the report's time slider shows."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from tickguard.app_processor.record import JSON, Run
from tickguard.app_processor.runtime.events import MAP_TOPIC, OBSTACLES_TOPIC
from tickguard.app_processor.scene.cells import LONGEST_SIDE

SPREAD = 500  # of each over the whole run, at most, beside the last before each stop
STEP_S = 0.02  # between two, until there are too many

Number = Annotated[FiniteFloat, AfterValidator(lambda value: round(value, 4))]
Triple = tuple[Number, Number, Number]
Side = Annotated[int, Field(ge=1, le=LONGEST_SIDE)]
News = tuple[float, JSON]


class _Map(BaseModel):
    lower: Triple
    voxel: FiniteFloat
    shape: tuple[Side, Side, Side]
    cells: str


class _Obstacle(BaseModel):
    center: Triple
    size: Triple
    rotation: tuple[Triple, Triple, Triple]
    radius: Number
    speed: Number
    age_ms: Number


class _Obstacles(BaseModel):
    obstacles: list[_Obstacle]


def surroundings(parts: Sequence[tuple[Run, int]], stops: Sequence[float]) -> dict[str, list[News]]:
    """For player.js. Each part comes with the tick of time zero, and `stops` are rising times."""
    kept = {}
    for key, topic, model in (("maps", MAP_TOPIC, _Map), ("lists", OBSTACLES_TOPIC, _Obstacles)):
        news = (
            ((message["tick"] - zero) / 1000, message)
            for part, zero in parts
            for message in part.messages(topic)
            if isinstance(message.get("tick"), int)
        )
        kept[key] = list[News]()
        for time, message in _thinned(news, stops):
            with suppress(ValidationError):
                kept[key].append((time, model.model_validate(message).model_dump()))
    return kept


def _thinned(news: Iterator[News], stops: Sequence[float]) -> list[News]:
    """The last of each step of time. A stop ends a step too."""
    step, kept = STEP_S, dict[tuple[float, int], News]()
    for each in news:
        kept[each[0] // step, bisect_left(stops, each[0])] = each
        while len(kept) > SPREAD + len(stops):
            step *= 2
            kept = {(at // step, stop): (at, seen) for (_, stop), (at, seen) in kept.items()}
    return list(kept.values())
