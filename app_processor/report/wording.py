"""A run's verdict, and how reports spell counts and values."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from tickguard.app_processor.record import JSON
from tickguard.app_processor.record.measures import SLACK
from tickguard.app_processor.runtime.explain import UNTOUCHED_TEXT
from tickguard.app_processor.stl.promise import MEASURED
from tickguard.protocol import codes
from tickguard.protocol.robot.barriers import SELF
from tickguard.protocol.robot.workspace import culprit_text

LATCHING = {name for code, name in codes.CAUSES.items() if codes.latches(code)}
LIMITED_TEXT = {
    "position": "end of range",
    "overshoot": "overshoot guard",
    "barrier": "braking for it",
}
SINGULAR = {
    "episodes": "episode",
    "successes": "success",
    "failures": "failure",
    "takeovers": "takeover",
}
MOST_PROBLEMS = 4  # that are spelled out

Tone = Literal["good", "stopped", "bad"]


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    detail: str


def verdict(summary: dict[str, JSON]) -> Verdict:
    """A run's verdict as a headline, with a few sentences of detail."""
    word, stops = summary["verdict"], summary["stops"]
    problems = [_sentence(problem["text"]) for problem in summary["problems"]]
    if len(problems) > MOST_PROBLEMS:
        problems[MOST_PROBLEMS:] = [f"summary.json lists {len(problems) - MOST_PROBLEMS} more."]
    held = "Every limit held" + " on the recorded ticks" * bool(summary["ticks_missing"])
    faults = [stop for stop in stops if stop["cause"] in LATCHING]
    if summary["final_state"] == "FAULT":
        faults = faults or stops[-1:]
    held_back = " ".join(filter(None, [_holds(summary), _held_back(summary)]))
    details = [held_back * bool(problems or stops), _stops(summary), _notes(summary)]
    if problems:
        headline, *more = problems
        if {problem["kind"] for problem in summary["problems"]} == {MEASURED}:
            more.append(
                "The command kept to the barriers. If nothing pushed the arm, it strays further "
                "than its profile says: `tickguard tune` measures its droop and allowances."
            )
        elif word == "violated":
            more.append("Drive no arm until the cause is known.")
        details = more + details
    elif faults:
        headline = f"The governor latched a fault: {stop_text(faults[-1])}."
        details.insert(0, f"{held}.")
    elif stops:
        headline = f"{held}. The governor stopped the arm {_times(len(stops))}."
    elif held_back:
        headline = f"{held}. {held_back}"
    else:
        headline = f"{held}, and the motion was unbroken." if word == "clean" else f"{held}."
    if error := summary["policy_error"]:
        details.insert(0, _sentence(error))
    tone: Tone = "bad" if problems else "good" if word == "clean" else "stopped"
    return Verdict(tone, f"Verdict: {word}. {headline}", " ".join(filter(None, details)))


def stop_text(stop: dict[str, JSON]) -> str:
    cause: str = stop["cause"]
    text = codes.CAUSE_TEXT.get(cause, cause)
    return text + culprit_text(stop)


def marks_text(marks: dict[str, int]) -> str:
    """As in `3 episodes, 2 successes, 1 failure`; empty if all are 0."""
    shown = [
        key for key, count in marks.items() if count or marks["episodes"] * (key != "takeovers")
    ]
    return ", ".join(f"{marks[key]:,} {SINGULAR[key] if marks[key] == 1 else key}" for key in shown)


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


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _holds(summary: dict[str, JSON]) -> str:
    if not (holds := summary.get("holds")):
        return ""
    return f"The policy held still {_times(sum(holds.values()))} ({', '.join(holds)})."


def _held_back(summary: dict[str, JSON]) -> str:
    if not (held := summary.get("held_back")):
        return ""
    names = ", ".join("the arm itself" if name == SELF else name for name in held["barriers"])
    return (
        f"A barrier ({names}) held the arm back: {held['joint']} stood up to "
        f"{held['distance']:.2g} {held['unit']} from what was asked."
    )


def _stops(summary: dict[str, JSON]) -> str:
    stops, zero = summary["stops"], summary["start_tick"]
    if len(stops) <= 3 and zero is not None and "parts" not in summary:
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
    if marks := marks_text(summary.get("marks", {})):
        notes.insert(0, f"{marks}.")
    if summary.get("dry_run"):
        notes.insert(0, "This was a dry run: nothing was written to the arm.")
    if summary.get("shortfall") and "lease" in summary["stop_causes"]:
        notes.append("The policy is slow for this lease: `tickguard budget` says what it needs.")
    if wrapped := [stop["joint"] for stop in summary["stops"] if stop.get("wrapped")]:
        notes.append(
            f"The reading of {wrapped[0]} was a whole turn off. If it wraps, give that joint "
            "`continuous = true` in the profile."
        )
    elif "contact" in summary["stop_causes"]:
        notes.append(f"Look at the arm before you acknowledge the fault. {UNTOUCHED_TEXT}")
    if count := summary["proposals"]["not_finite"]:
        notes.append(f"The host withheld {counted(count, 'proposal')} with a NaN or an infinity.")
    for camera, video in summary.get("video", {}).items():
        if lost := video["lost"]:
            notes.append(
                f"The video of {camera} lacks {lost:,} of {lost + video['frames']:,} frames."
            )
    if summary["limit_use"]["position"] > 1 + SLACK and summary["verdict"] != "violated":
        notes.append("A joint was armed outside its range, and was never moved further out.")
    if isinstance(drift := summary.get("drift"), dict) and drift.get("first"):
        notes.append(str(drift.get("text")))
    if summary.get("ended_by") == "drift":
        notes.append("A drift alarm ended the run.")
    if "parts" in summary:
        notes.append(f"The folder has {counted(len(summary['parts']), 'part')}.")
    if summary.get("command") == "daemon" and summary["policies"] not in ([], ["actions"]):
        notes.append(f"It ran {', '.join(summary['policies'])}.")
    return " ".join(notes)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
