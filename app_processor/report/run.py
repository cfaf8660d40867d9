"""Writing a run's report.html from its record, in bounded memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from tickguard.app_processor.forecasting.tubes.log import TubeSummary
from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record import JSON, RECORD, REPORT, Run, open_parts, write_summary
from tickguard.app_processor.record.measures import show
from tickguard.app_processor.record.parts import merge
from tickguard.app_processor.record.summary import read_summary
from tickguard.app_processor.report.drift import DriftChart
from tickguard.app_processor.report.episodes import pictures, spans
from tickguard.app_processor.report.pages import write_page
from tickguard.app_processor.report.signals import TimeSeries
from tickguard.app_processor.report.surroundings import surroundings
from tickguard.app_processor.report.tubes import tube_figures
from tickguard.app_processor.report.wording import (
    LIMITED_TEXT,
    counted,
    marks_text,
    stop_text,
    verdict,
)
from tickguard.protocol import codes
from tickguard.protocol.robot.profile import Profile

MARKED = 1000  # stops on the timeline, and as many events
LISTED = 200  # of each, in the table; the record has the rest
PLOTTED_ROWS = 1_000_000  # once there are this many, a daemon's older parts are not plotted
FLAGS = ("simulated", "dry_run", "virtual_time")  # keys of `about` that become badges

Model = TypeVar("Model", bound=BaseModel)


class Mark(NamedTuple):
    """A stop or an event on the timeline."""

    time: float | None  # in seconds from the start
    kind: str
    label: str  # short enough for the timeline
    text: str
    part: int
    tick: int
    profile: Profile
    pose: dict[str, float] | None  # at a stop


def write_report(folder: Path, anew: bool = False) -> Path:
    """Write report.html and summary.json, of a run or of all the parts of a daemon's folder.

    Without `anew`, a part that has been judged already is not judged again.
    """
    parts = open_parts(folder)
    with show_progress("writing the report", unit="ticks") as progress:
        signals, shifts = TimeSeries(parts[-1], progress), {0: 0}
        if len(parts) == 1:
            parts = [parts[0].together()]
            summaries = [read_summary(parts[0], anew, signals)]
        else:  # which parts are plotted depends on their summaries
            summaries, shifts = [read_summary(part, anew) for part in parts], {}
            for index in _plotted(parts, summaries):
                shifts[index] = signals.begin(summaries[index]["first_tick"] or 0)
                show(parts[index], signals)
        fits = signals.tails.fits()
    summary, run = merge(summaries), parts[-1]
    # Beside a record that was renamed, files of these names may be someone else's.
    home, ours = folder if folder.is_dir() else folder.parent, run.path.name == RECORD
    if ours:
        written = {part.folder: each for part, each in zip(parts, summaries, strict=True)}
        for place, each in (written | {home: summary}).items():
            write_summary(place, each)

    starts = ((summaries[index]["start_tick"], shift) for index, shift in shifts.items())
    zero = next((tick + shift for tick, shift in starts if tick is not None), signals.first_tick)
    stops, events = list[Mark](), list[Mark]()
    total = 0
    for index, (part, each) in enumerate(zip(parts, summaries, strict=True)):
        origin = zero - shifts[index] if index in shifts else None
        for mark in _marks(part, each["stops"], origin):
            kept, total = stops if mark.pose else events, total + 1
            if len(kept) < MARKED:
                kept.append(mark)
    drift, tubes = _outcome(run, "drift", Findings), _outcome(run, "tubes", TubeSummary)
    flags = [flag.replace("_", " ") for flag in FLAGS if run.about.get(flag)]
    timeline = sorted(mark[:4] for mark in stops + events if mark.time is not None)
    listed = sorted(stops[:LISTED] + events[:LISTED], key=lambda mark: (mark.part, mark.tick))
    shown = {}
    for part in parts:
        number = part.about.get("part", 0)
        shown[number] = pictures(
            part, [stop.tick for stop in stops[:LISTED] if stop.part == number]
        )
    data = signals.plotted(zero)
    data |= {"marks": timeline, "timed": summary["lateness_us"]["max"] > 0}
    plotted = [(parts[index], zero - shift) for index, shift in shifts.items()]
    data["spans"] = spans(plotted, data["range"])
    if scene := signals.poses.scene(zero):
        scene |= surroundings(plotted, [s.time for s in stops[:LISTED] if s.time is not None])
    write_page(
        home / REPORT,
        "run.html",
        ours,
        title=home.resolve().name,
        badges=[run.profile.name, run.about.get("command"), *flags],
        verdict=verdict(summary),
        summary=summary,
        nearest=max(
            (use, name, kind)
            for name, joint in summary["joints"].items()
            for kind, use in joint["limit_use"].items()
        ),
        data=data,
        marks=marks_text(summary.get("marks", {})),
        pictured=[(stop, seen) for stop in stops[:LISTED] if (seen := shown[stop.part][stop.tick])],
        plotted_from=summaries[min(shifts)].get("part"),
        listed=listed,
        unlisted=total - len(listed),
        scene=scene,
        drift=drift and DriftChart(drift),
        tubes=tubes,
        tube_figures=tubes and tube_figures(tubes),
        tails=fits,
        facts=_facts(run, summary),
        limited_text=LIMITED_TEXT,
        refusal_text=codes.REFUSAL_TEXT,
    )
    return home / REPORT


def _plotted(parts: list[Run], summaries: list[dict[str, JSON]]) -> range:
    """The newest parts that have one profile, as far back as `PLOTTED_ROWS` reach."""
    first, rows = len(parts) - 1, summaries[-1]["rows"]
    while first and parts[first - 1].scale == parts[-1].scale and rows < PLOTTED_ROWS:
        first -= 1
        rows += summaries[first]["rows"]
    return range(first, len(parts))


def _marks(run: Run, stops: list[dict[str, JSON]], zero: int | None) -> Iterator[Mark]:
    """A part's stops and events. Without `zero` it is not plotted, and they have no time."""

    def mark(tick: int, kind: str, label: str, text: str, pose: JSON = None) -> Mark:
        time = None if zero is None else (tick - zero) / 1000
        return Mark(time, kind, label, text, run.about.get("part", 0), tick, run.profile, pose)

    for stop in stops:
        yield mark(stop["tick"], "stop", stop["cause"], stop_text(stop), stop["pose"])
    for event in run.events():
        if event.kind != "start":
            yield mark(event.tick, event.kind, event.text[:32], event.text)


def _outcome(run: Run, key: str, model: type[Model]) -> Model | None:
    """That part of the run's outcome, or None if it is absent or malformed."""
    try:
        return model.model_validate(run.outcome.get(key))
    except ValidationError:
        return None


def _facts(run: Run, summary: dict[str, JSON]) -> dict[str, JSON]:
    timing = run.profile.timing
    facts = run.about | run.outcome | {"drift": None, "tubes": None}  # these have their sections
    facts |= {"policy": summary["policies"], "failures": None}
    facts |= {"start_tick": summary["start_tick"], "rows": summary["rows"]}
    facts |= {"lease": f"{timing.lease_ms} ms", "heartbeat": f"{timing.heartbeat_ms} ms"}
    facts |= {"ticks_missing": summary["ticks_missing"] or None}
    facts |= {
        "video": [
            f"{camera}: {counted(video['frames'], 'frame')}, {video['lost']:,} lost"
            for camera, video in summary.get("video", {}).items()
        ]
        or None
    }
    return facts | {
        f"{kind} not recorded": count for kind, count in summary["dropped"].items() if count
    }
