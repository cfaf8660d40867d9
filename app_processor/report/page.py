"""Putting report.html together from a record, in bounded memory."""

import json
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template

from tickguard.app_processor.progress import show_progress
from tickguard.app_processor.record import JSON, REPORT, SUMMARY, Run, open_run, write_summary
from tickguard.app_processor.record.folder import replacing
from tickguard.app_processor.record.measures import measure
from tickguard.app_processor.record.summary import Tally
from tickguard.app_processor.report import tables
from tickguard.app_processor.report.drift import drift_section
from tickguard.app_processor.report.signals import Signals
from tickguard.app_processor.report.tables import Moment
from tickguard.app_processor.report.tails import Tails
from tickguard.app_processor.report.tubes import tubes_section
from tickguard.app_processor.report.words import stop_text, verdict
from tickguard.app_processor.stats.plots import plotly_source
from tickguard.protocol.robot.envelope import TICK_S

MARKED = 1000  # stops on the timeline, and as many events


def write_report(folder: Path) -> Path:
    """Write the run's report.html, and its summary.json if the run could not."""
    run = open_run(folder)
    tally, signals, tails = Tally(run), Signals(run), Tails(run)
    with show_progress("writing the report", unit="ticks") as progress:
        for measures in measure(run):
            tally.add(measures)
            signals.add(measures)
            tails.add(measures)
            progress.advance(len(measures.trace))
    events, event_count = _events(run)
    summary = tally.summary()
    if _needs_summary(run):
        write_summary(run.folder, summary)

    zero = signals.first_tick if run.start_tick is None else run.start_tick
    stops = [Moment(s["tick"], "stop", s["cause"], stop_text(s)) for s in summary["stops"][:MARKED]]
    moments = sorted(events + stops)
    data = signals.plotted(zero)
    data["marks"] = [[(m.tick - zero) * TICK_S, m.kind, m.label, m.text] for m in moments]
    data["timed"] = summary["lateness_us"]["max"] > 0
    words = verdict(summary)
    page = Template(_asset("page.html")).substitute(
        title=escape(f"{run.folder.resolve().name} · tickguard"),
        style=_asset("page.css"),
        badges=tables.badges(run),
        tone=words.tone,
        headline=escape(words.headline),
        detail=escape(words.detail),
        tiles=tables.tiles(summary, data["timed"]),
        altered=tables.altered(summary),
        followed=f"{summary['proposals']['samples_followed']:,}",
        samples=f"{summary['proposals']['samples']:,}",
        refusals=tables.refusals(summary),
        moments=tables.moments(moments, event_count + len(summary["stops"]), zero),
        tails=tails.sections(),
        drift=drift_section(run.outcome.get("drift")),
        tubes=tubes_section(run.outcome.get("tubes")),
        facts=tables.facts(run, summary),
        data=_script_json(data),
        plotly=plotly_source(),
        script=_asset("page.js"),
    )
    with replacing(run.folder / REPORT) as file:
        file.write(page)
    return run.folder / REPORT


def _events(run: Run) -> tuple[list[Moment], int]:
    """The first events other than the start, and how many there are in all."""
    count = 0
    kept: list[Moment] = []
    for event in run.events():
        if event.kind != "start" and (count := count + 1) <= MARKED:
            kept.append(Moment(event.tick, event.kind, event.text[:32], event.text))
    return kept, count


def _needs_summary(run: Run) -> bool:
    """An unfinished record may have grown. But a run whose disk failed knew more than it holds."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        error = json.loads((run.folder / SUMMARY).read_bytes())["record_error"]
        return not run.finished and error is None
    return True


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _script_json(data: JSON) -> str:
    """JSON in which no text can close the script element around it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
