"""Writing a run's report.html from its record, in bounded memory."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from tickguard.app_processor.forecasting.tubes.log import TubeSummary
from tickguard.app_processor.monitors.findings import Findings
from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record import JSON, REPORT, SUMMARY, Run, open_run, write_summary
from tickguard.app_processor.record.measures import LIMIT_KINDS, measure
from tickguard.app_processor.record.summary import SummaryBuilder
from tickguard.app_processor.report.drift import DriftChart
from tickguard.app_processor.report.pages import write_page
from tickguard.app_processor.report.signals import TimeSeries
from tickguard.app_processor.report.tails import LatencyTails
from tickguard.app_processor.report.tubes import tube_figures
from tickguard.app_processor.report.wording import LIMITED_TEXT, stop_text, verdict
from tickguard.protocol import codes

MARKED = 1000  # stops on the timeline, and as many events
LISTED = 200  # of those, in the table; the record has the rest
FLAGS = ("simulated", "dry_run", "virtual_time")  # keys of `about` that become badges

Model = TypeVar("Model", bound=BaseModel)


class Mark(NamedTuple):
    """A stop or an event on the timeline."""

    time: float  # in seconds from the start
    kind: str
    label: str  # short enough for the timeline
    text: str


def write_report(folder: Path) -> Path:
    """Write the run's report.html, and its summary.json if the run could not."""
    run = open_run(folder)
    builder, signals, tails = SummaryBuilder(run), TimeSeries(run), LatencyTails(run)
    with show_progress("writing the report", unit="ticks") as progress:
        for metrics in measure(run):
            for collector in (builder, signals, tails):
                collector.add(metrics)
            progress.advance(len(metrics.trace))
        summary, fits = builder.summary(), tails.fits()
    if _needs_summary(run):
        write_summary(run.folder, summary)

    zero = signals.first_tick if run.start_tick is None else run.start_tick
    marks, total = _marks(run, summary["stops"], zero)
    drift, tubes = _outcome(run, "drift", Findings), _outcome(run, "tubes", TubeSummary)
    flags = [flag.replace("_", " ") for flag in FLAGS if run.about.get(flag)]
    write_page(
        run.folder / REPORT,
        "run.html",
        title=run.folder.resolve().name,
        badges=[run.profile.name, run.about.get("command"), *flags],
        verdict=verdict(summary),
        summary=summary,
        nearest=max(LIMIT_KINDS[1:], key=summary["limit_use"].get),
        data=signals.plotted(zero) | {"marks": marks, "timed": summary["lateness_us"]["max"] > 0},
        listed=marks[:LISTED],
        unlisted=max(total - LISTED, 0),
        drift=drift and DriftChart(drift),
        tubes=tubes,
        tube_figures=tubes and tube_figures(tubes),
        tails=fits,
        facts=_facts(run, summary),
        limited_text=LIMITED_TEXT,
        refusal_text=codes.REFUSAL_TEXT,
    )
    return run.folder / REPORT


def _marks(run: Run, stops: list[dict[str, JSON]], zero: int) -> tuple[list[Mark], int]:
    """The first stops and events in order of time, and how many there are in all."""
    marks = [(stop["tick"], "stop", stop["cause"], stop_text(stop)) for stop in stops[:MARKED]]
    events = 0
    for event in run.events():
        if event.kind != "start" and (events := events + 1) <= MARKED:
            marks.append((event.tick, event.kind, event.text[:32], event.text))
    return [Mark((tick - zero) / 1000, *rest) for tick, *rest in sorted(marks)], events + len(stops)


def _outcome(run: Run, key: str, model: type[Model]) -> Model | None:
    """That part of the run's outcome, or None if it is absent or malformed."""
    try:
        return model.model_validate(run.outcome.get(key))
    except ValidationError:
        return None


def _facts(run: Run, summary: dict[str, JSON]) -> dict[str, JSON]:
    timing = run.profile.timing
    facts = run.about | run.outcome | {"drift": None, "tubes": None}  # these have their sections
    facts |= {"start_tick": summary["start_tick"], "rows": summary["rows"]}
    facts |= {"lease": f"{timing.lease_ms} ms", "heartbeat": f"{timing.heartbeat_ms} ms"}
    facts |= {"ticks_missing": summary["ticks_missing"] or None}
    return facts | {f"{kind} not recorded": count for kind, count in run.dropped.items() if count}


def _needs_summary(run: Run) -> bool:
    """An unfinished record may have grown since its summary was written.

    After a disk error the old summary is kept, because it covers more than the record does.
    """
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        error = json.loads((run.folder / SUMMARY).read_bytes())["record_error"]
        return not run.finished and error is None
    return True
