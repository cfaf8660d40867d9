"""A campaign's three reports: summary.json, junit.xml and report.html."""

import json
import time
from html import escape
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import quote

import numpy as np

from tickguard.app_processor.record.folder import REPORT, SUMMARY, replacing
from tickguard.app_processor.stats.plots import plotly_source, sequential_plot, tail_section
from tickguard.hil.campaign import tables
from tickguard.hil.campaign.folder import Folder, profile_text
from tickguard.hil.campaign.junit import junit
from tickguard.hil.campaign.summary import Summary, headline, summarize

JUNIT = "junit.xml"
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def write_reports(folder: Folder) -> Summary:
    summary = summarize(folder)
    texts = {
        SUMMARY: json.dumps(summary, indent=1) + "\n",
        JUNIT: junit(folder, summary),
        REPORT: _page(folder, summary),
    }
    for name, text in texts.items():
        with replacing(folder.path / name) as file:
            file.write(text)
    return summary


def _page(folder: Folder, summary: Summary) -> str:
    first, second = headline(summary)
    tone = "good" if summary["passed"] else "bad" if summary["violations"] else "stopped"
    where = "bench build, modelled servos" if folder.plan.port else "simulated"
    broken = summary["broken"] and f"broken on purpose: {summary['broken']}"
    words = (summary["robot"], "campaign", summary["governor"], where, broken)
    badges = "".join(f"<span>{escape(word)}</span>" for word in words if word)
    results = [result for _, result in sorted(folder.results.items())]
    sections = {
        "Failures": _failures(folder, summary),
        "Faults by detector": tables.matrix(summary)
        + "<p>Each cell counts the faults for which that detector, named beforehand, fired within "
        "its bound. Under <i>none</i> no detector had to. <i>No effect</i>: the fault never called "
        "for its detector. <i>Masked</i>: another stop came first. <i>Unseen</i>: the rows cannot "
        "tell. Both faults of a pair are counted.</p>",
        "Response times": tables.responses(summary, results),
        "Checks and margins": tables.checks(summary, folder.plan.profile)
        + "<p>A margin is the room left at the worst moment of each trial. Below zero is a "
        "violation. The governor uses a limit to the full, so zero is to be expected.</p>",
        "Sequential test": _sequential(folder),
        "The policy's latency": _tail(
            [ms for result in results for ms in result.calls_ms],
            "ms",
            "calls, timed on the computer that ran the campaign",
        ),
        "The board's lateness": _tail(
            [us for result in results for us in result.lateness_us], "µs", "ticks before any fault"
        ),
        "What this does not show": _limits(folder, summary),
        "On trial": _facts(folder, summary),
    }
    body = "".join(
        f'<section><div class="title"><h2>{title}</h2></div>{html}</section>'
        for title, html in sections.items()
        if html
    )
    style = "".join(
        (files("tickguard") / part / "page.css").read_text("utf-8")
        for part in ("app_processor/report", "hil/campaign")
    )
    plotly = f"<script>{plotly_source()}</script>" if "<script>" in body else ""
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<link rel="icon" href="data:,"><title>{escape(first)} · tickguard</title>'
        f'<style>{style}</style></head><body><main><header class="{tone}">'
        f"<nav><b>tickguard</b>{badges}</nav><h1>{escape(first)}</h1><p>{escape(second)}</p>"
        f'</header><div class="tiles">{_tiles(summary)}</div>{body}</main>{plotly}</body></html>\n'
    )


def _tiles(summary: Summary) -> str:
    tiles = [
        ("Pass", f"{summary['passes']:,}", f"of {summary['trials']:,} trials"),
        ("Fail", f"{summary['violations']:,}", "the violations"),
        ("Invalid", f"{summary['invalid']:,}", "no fault took effect"),
        ("Unobservable", f"{summary['unobservable']:,}", "evidence missing"),
        ("Pairs of faults", f"{summary['pairs']:,}", "trials"),
        ("Armed for", f"{summary['armed_seconds']:,.0f} s", f"{summary['frames']:,} frames"),
    ]
    return "".join(
        f"<div><small>{name}</small><b>{value}</b><small>{note}</small></div>"
        for name, value, note in tiles
    )


def _failures(folder: Folder, summary: Summary) -> str:
    html = ""
    for entry in summary["failures"]:
        if entry["scenario"]:
            run = PurePosixPath(entry["scenario"]).with_suffix("") / REPORT
            plots = f' · <a href="{quote(str(run))}">plots</a>' * (folder.path / run).exists()
            text = (folder.path / entry["scenario"]).read_text("utf-8", "replace")
            html += f"<h3>Trial {entry['trial']}, shrunk{plots}</h3><pre>{escape(text)}</pre>"
            html += f"<pre>{escape(entry['replay'])}</pre>"
    return html + tables.failures(summary["failures"]) if summary["failures"] else ""


def _sequential(folder: Folder) -> str:
    if (test := folder.plan.test) is None:
        return ""
    verdicts = [result.verdict for _, result in sorted(folder.results.items())]
    failed = [verdict == "fail" for verdict in verdicts if verdict in ("pass", "fail")]
    return sequential_plot(test, failed) + (
        f"<p>A subject that fails {test.bad:g} of its trials is accepted with a chance of at most "
        f"{test.alpha:g}. One that fails {test.good:g} is rejected with at most {test.beta:g}.</p>"
    )


def _tail(samples: list[float], unit: str, words: str) -> str:
    if not samples:
        return ""
    seen = f"{len(samples):,} {words}: at most {max(samples):,.4g} {unit}."
    return f"<p>{seen}</p>{tail_section(np.array(samples, np.float64), unit)}"


def _limits(folder: Folder, summary: Summary) -> str:
    plan, link = folder.plan, summary["link"]
    notes = [
        "The bound is for trials like these, with this profile and this firmware. It is no rate of "
        "failure in service, and says nothing of faults that were not played.",
        "The servos are a model without mass. No arm moved.",
        *(f"{count:,} not judged: {why}." for why, count in summary["not_judged"].items()),
    ]
    if plan.scenario:
        notes.append("A scenario's trials are chosen, not drawn: only their seeds vary.")
    if absent := summary["not_shown"]:
        notes.append(f"Not played, or never with an effect: {', '.join(absent)}.")
    if plan.subject.policy and not plan.port:
        notes.append("A policy's call took the time that each trial names, not the time measured.")
    if plan.port:
        notes.append(
            f"A board shows one tick in {plan.profile.link.state_ms}, so limits are checked "
            "between those, and each bound includes the line's allowance."
        )
    notes.append(
        f"By a model, a corrupt frame passes the CRC at most {link['worst_per_hour']:.2g} times "
        f"in an armed hour. {' '.join(link['assumptions'])}"
    )
    return f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in notes)}</ul>"


def _facts(folder: Folder, summary: Summary) -> str:
    facts = {
        "Profile": summary["robot"],
        "Its fingerprint": summary["fingerprint"],
        "Governor": summary["governor"],
        "Board": summary["board"],
        "Firmware hash": summary["firmware"],
        "Policy": summary["policy"] or "built-in sweeps",
        "Its hash": summary["policy_hash"],
        "Seed": summary["seed"],
        "Shard": summary["shard"],
        "tickguard": summary["tickguard"],
        "Reported": time.strftime("%Y-%m-%d %H:%M %Z"),
    }
    shown = {name: escape(str(value)) for name, value in facts.items() if value is not None}
    listed = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in shown.items())
    profile = escape(profile_text(folder.plan.profile))
    return f"<dl>{listed}</dl><details><summary>The profile</summary><pre>{profile}</pre></details>"
