"""A run's verdict, and how reports spell counts and values."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.measures import SLACK
from tickguard.protocol import codes
from tickguard.protocol.robot.workspace import culprit_text

LATCHING = {name for code, name in codes.CAUSES.items() if codes.latches(code)}
LIMITED_TEXT = {"position": "end of range", "overshoot": "overshoot guard"}


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "stopped", "bad"]
    headline: str
    detail: str


def verdict(summary: dict[str, JSON]) -> Verdict:
    """A run's result as a headline, with a sentence or two of detail."""
    if not summary["rows"]:
        return Verdict("bad", "Nothing was recorded.", "The governor never reported its state.")
    if violation := _limit_violation(summary):
        return violation
    held = "Every limit held"
    if summary["ticks_missing"]:
        held += " on the recorded ticks"
    stops, notes = summary["stops"], _notes(summary)
    faults = [stop for stop in stops if stop["cause"] in LATCHING]
    if summary["final_state"] == "FAULT":
        faults = faults or stops[-1:]
    if faults:
        headline = f"The governor latched a fault: {stop_text(faults[-1])}."
        return Verdict("stopped", headline, f"{held}. {_stops(summary)} {notes}".strip())
    if summary["final_state"] == "TRACK":
        headline = f"{held}, but the record ends with the arm in motion."
        return Verdict("stopped", headline, f"{_stops(summary)} {notes}".strip())
    if stops:
        headline = f"{held}. The governor stopped the arm {_times(len(stops))}."
        return Verdict("good", headline, f"{_stops(summary)} {notes}".strip())
    if not summary["chunks_admitted"]:
        return Verdict(
            "stopped", "The arm was given no motion.", f"No chunk was admitted. {notes}".strip()
        )
    return Verdict("good", f"{held}, and the motion was unbroken.", notes)


def stop_text(stop: dict[str, JSON]) -> str:
    cause: str = stop["cause"]
    text = codes.CAUSE_TEXT.get(cause, cause)
    return text + culprit_text(stop)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"


def plain(value: JSON) -> str:
    """Any JSON value as short text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    if isinstance(value, dict) and all(isinstance(item, int) for item in value.values()):
        return "; ".join(f"{name}: {count}" for name, count in value.items())
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _limit_violation(summary: dict[str, JSON]) -> Verdict | None:
    for name, joint in summary["joints"].items():
        for kind, use in joint["limit_use"].items():
            # A joint may be armed outside its range, so long as it moves only inward.
            if joint["ticks_leaving_range"] if kind == "position" else use > 1 + SLACK:
                detail = f"It used {use:.4%} of it. Drive no arm until the cause is known."
                return Verdict("bad", f"The command for {name} passed its {kind} limit.", detail)
    return None


def _stops(summary: dict[str, JSON]) -> str:
    stops, zero = summary["stops"], summary["start_tick"]
    if len(stops) <= 3 and zero is not None:
        return " ".join(f"At {(s['tick'] - zero) / 1000:.2f} s {stop_text(s)}." for s in stops)
    causes = Counter(map(stop_text, stops)).most_common()
    return " ".join(f"{_times(count).capitalize()}, {text}." for text, count in causes)


def _notes(summary: dict[str, JSON]) -> str:
    rejected = [
        counted(count, noun)
        for count, noun in (
            (summary["bad_frames"], "corrupt frame"),
            (sum(summary["chunks_refused"].values()), "chunk"),
        )
        if count
    ]
    notes = [f"The governor turned away {' and '.join(rejected)}."] if rejected else []
    if summary.get("dry_run"):
        notes.insert(0, "This was a dry run: nothing was written to the arm.")
    if summary.get("shortfall") and "lease" in summary["stop_causes"]:
        notes.append("The policy is slow for this lease: `tickguard budget` says what it needs.")
    if count := summary["proposals"]["not_finite"]:
        notes.append(f"The host withheld {counted(count, 'proposal')} with a NaN or an infinity.")
    if summary["limit_use"]["position"] > 1 + SLACK:
        notes.append("A joint was armed outside its range, and was never moved further out.")
    if summary.get("ended_by") == "error":
        notes.append("An error on the host ended the run.")
    if isinstance(drift := summary.get("drift"), dict) and drift.get("first"):
        notes.append(str(drift.get("text")))
    if summary.get("ended_by") == "drift":
        notes.append("A drift alarm ended the run.")
    if not summary["finished"]:
        notes.append("The record was cut short, so the run's end may be missing.")
    if any(summary["dropped"].values()):
        notes.append("Part of the run could not be recorded.")
    return " ".join(notes)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
