"""The page's tiles and tables as HTML. Whatever a user wrote is escaped here."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from tickguard.app_processor.record import JSON, Run
from tickguard.app_processor.report.words import counted
from tickguard.protocol import codes

LISTED = 200  # moments in the table; the record has the rest
LIMITED_TEXT = {"position": "end of range", "overshoot": "overshoot guard"}


@dataclass(frozen=True, order=True)
class Moment:
    """A stop or an event."""

    tick: int
    kind: str
    label: str  # short enough for the timeline
    text: str


def badges(run: Run) -> str:
    words = [run.profile.name, run.about.get("command")]
    words += ["simulated" if run.about.get("simulated") else None]
    words += ["dry run" if run.about.get("dry_run") else None]
    words += ["virtual time" if run.about.get("virtual_time") else None]
    return "".join(f"<span>{escape(str(word))}</span>" for word in words if word)


def tiles(summary: dict[str, JSON], timed: bool) -> str:
    use = summary["limit_use"]
    kind = max(("velocity", "acceleration", "jerk"), key=use.__getitem__)
    late, latency = summary["lateness_us"], summary["proposals"]["latency_ms"]
    refused = sum(summary["chunks_refused"].values())
    shown = [
        ("Length", f"{summary['seconds']:,.1f} s", f"ended in {summary['final_state']}"),
        (
            "Nearest a limit",
            f"{use[kind]:.{3 if use[kind] > 0.999 else 1}%}",
            f"of the {kind} limit",
        ),
        ("Chunks admitted", f"{summary['chunks_admitted']:,}", f"{refused:,} refused"),
        ("Corrupt frames", f"{summary['bad_frames']:,}", "caught and dropped"),
    ]
    if latency["max"]:
        shown.append(
            ("Source latency", f"{latency['p50']:,.1f} ms", f"p99 {latency['p99']:,.1f} ms")
        )
    if timed:
        shown.append(("Tick lateness, p99", f"{late['p99']:,} µs", f"worst {late['max']:,} µs"))
    return "".join(
        f"<div><small>{name}</small><b>{value}</b><small>{note}</small></div>"
        for name, value, note in shown
    )


def altered(summary: dict[str, JSON]) -> str:
    rows = []
    for name, joint in summary["joints"].items():
        reasons = [
            f"{LIMITED_TEXT.get(why, why)} <b>{ticks:,}</b>"
            for why, ticks in sorted(joint["limited_ticks"].items(), key=lambda item: -item[1])
            if ticks
        ]
        if outside := joint["samples_outside_range"]:
            reasons.insert(0, f"{counted(outside, 'sample')} outside the range")
        rows.append(
            [
                escape(name),
                *(_amount(joint[key], joint["unit"]) for key in ("altered_rms", "altered_max")),
                *map(_meter, joint["limit_use"].values()),
                " · ".join(f"<span>{reason}</span>" for reason in reasons) or "never limited",
            ]
        )
    head = ("Joint", "RMS", "Most", "Range", "Velocity", "Accel.", "Jerk", "Ticks held back by")
    return _table("altered", head, rows)


def moments(listed: Sequence[Moment], total: int, zero: int) -> str:
    rows = [
        [
            f'<button data-at="{(moment.tick - zero) / 1000}">'
            f"{(moment.tick - zero) / 1000:.3f} s</button>",
            escape("injected" if moment.kind == "fault" else moment.kind),
            escape(moment.text),
        ]
        for moment in listed[:LISTED]
    ]
    if not rows:
        return "<p>No stops, faults or warnings.</p>"
    more = f"<p>The record holds {total - len(rows):,} more.</p>" if total > len(rows) else ""
    return _table("moments", ("Time", "Kind", "What happened"), rows) + more


def refusals(summary: dict[str, JSON]) -> str:
    rows = [
        [f"{count:,}", reason, codes.REFUSAL_TEXT[reason]]
        for reason, count in summary["chunks_refused"].items()
    ]
    return _table("moments", ("Refused", "Reason", "Meaning"), rows) if rows else ""


def facts(run: Run, summary: dict[str, JSON]) -> str:
    timing = run.profile.timing
    known = run.about | run.outcome | {"drift": None}  # it has a section of its own
    known |= {"start_tick": summary["start_tick"], "rows": summary["rows"]}
    known |= {"lease": f"{timing.lease_ms} ms", "heartbeat": f"{timing.heartbeat_ms} ms"}
    known |= {"ticks_missing": summary["ticks_missing"] or None}
    known |= {f"{kind} not recorded": count for kind, count in run.dropped.items() if count}
    return "".join(
        f"<div><dt>{escape(key.replace('_', ' '))}</dt><dd>{escape(_plain(value))}</dd></div>"
        for key, value in known.items()
        if value not in (None, [], {})
    )


def _plain(value: JSON) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    if isinstance(value, dict) and all(isinstance(item, int) for item in value.values()):
        return "; ".join(f"{name}: {count}" for name, count in value.items())
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return "none"
    if unit in ("rad", "m") and value < 1:
        value, unit = value * 1000, f"m{unit}"
    return f"{value:.3g} <small>{unit}</small>" if value >= 1e-3 else f"0 <small>{unit}</small>"


def _meter(share: float) -> str:
    return f'<span class="meter" style="--share:{min(share, 1):.0%}">{share:.0%}</span>'


def _table(kind: str, head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = "".join(f"<th>{title}</th>" for title in head)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table class="{kind}"><tr>{titles}</tr>{body}</table></div>'
