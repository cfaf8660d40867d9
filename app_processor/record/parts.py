"""A daemon's folder as one run: the summaries of its parts, merged."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from tickguard.app_processor.record.layout import JSON
from tickguard.app_processor.record.verdict import Problem, decide, incomplete, lost
from tickguard.protocol import wire

Summary = dict[str, JSON]
BOARD_GAP_TICKS = 1000  # between two parts of a board's record, which shows only some ticks
ADDED = ("bad_frames", "chunks_admitted", "rows", "faults_injected")
LISTED = ("part", "began", "verdict", "seconds", "policies", "stop_causes", "ticks_lost")


def merge(parts: list[Summary]) -> Summary:
    """Counts add up, and a peak or a percentile is the worst part's. The rest is the newest's."""
    if len(parts) == 1:
        return parts[0]
    seams = list(_seams(parts))
    between = sum(ticks for _, ticks, _ in seams)
    proposals = [part["proposals"] for part in parts]
    merged = parts[-1] | {key: sum(part[key] for part in parts) for key in ADDED}
    merged |= {
        "finished": all(part["finished"] for part in parts),
        "seconds": round(sum(part["seconds"] for part in parts), 3),
        "stop_causes": [cause for part in parts for cause in part["stop_causes"]],
        "stops": [stop | {"part": part["part"]} for part in parts for stop in part["stops"]],
        "policies": _distinct(part["policies"] for part in parts),
        "proposals": _added({k: v for k, v in p.items() if k != "latency_ms"} for p in proposals)
        | {"latency_ms": _greatest(each["latency_ms"] for each in proposals)},
        "joints": {name: _joint(name, parts) for name in _distinct(p["joints"] for p in parts)},
        "parts": [_listed(part) for part in parts],
    }
    for key in ("ticks_missing", "ticks_lost"):
        merged[key] = between + sum(part[key] for part in parts)
    for key in ("chunks_refused", "dropped", "marks", "holds"):
        merged[key] = _added(part.get(key, {}) for part in parts)
    videos = [part.get("video", {}) for part in parts]
    merged["video"] = {name: _added(v.get(name, {}) for v in videos) for name in _distinct(videos)}
    for key in ("limit_use", "lateness_us"):
        merged[key] = _greatest(part[key] for part in parts)
    for key in ("record_error", "policy_error", "held_back"):
        merged[key] = next((part[key] for part in parts if part.get(key)), None)
    found = [(part["part"], problem) for part in parts for problem in part["problems"]]
    found += [(number, problem) for number, _, problem in seams]
    # A part may be idle, so long as the arm moved in another.
    problems = [
        problem | {"text": f"in part {number}, {problem['text']}"}
        for number, problem in found
        if problem["kind"] != "motion"
    ]
    if all(any(problem["kind"] == "motion" for problem in part["problems"]) for part in parts):
        problems.append(incomplete("motion", "no motion was ever admitted"))
    return decide(merged, problems)


def _listed(part: Summary) -> Summary:
    idle = {problem["kind"] for problem in part["problems"]} == {"motion"}
    return {key: part.get(key) for key in LISTED} | ({"verdict": "idle"} if idle else {})


def _seams(parts: list[Summary]) -> Iterator[tuple[int, int, Problem]]:
    """What is wrong at the start of a part: its number, the ticks lost there, and the problem."""
    previous, recorded = None, None  # the part before, and this daemon's last part with rows
    for part in parts:
        number = part["part"]
        if previous and number != previous["part"] + 1:
            yield number, 0, incomplete("record", "the part before is missing")
        if recorded and part["rows"]:
            step = (part["first_tick"] - recorded["last_tick"]) & wire.WRAP
            told = any(problem["kind"] == "governor" for problem in recorded["problems"])
            if step >= wire.HALF and not (told or recorded["faults_injected"]):
                yield number, 0, incomplete("governor", "the governor had started again")
            elif (
                (BOARD_GAP_TICKS if recorded["sparse"] or part["sparse"] else 1) < step < wire.HALF
            ):
                yield number, step - 1, lost(step - 1)
        previous, recorded = part, part if part["rows"] else recorded
        if part.get("ended_by", "rotation") != "rotation":  # the next part is another daemon's
            recorded = None


def _joint(name: str, parts: list[Summary]) -> Summary:
    found = [
        (part["joints"][name], part["proposals"]["samples_followed"])
        for part in parts
        if name in part["joints"]
    ]
    joints, followed = [joint for joint, _ in found], sum(count for _, count in found)
    squares = sum(count * joint["altered_rms"] ** 2 for joint, count in found if count)
    return {
        "unit": joints[-1]["unit"],
        "limit_use": _greatest(joint["limit_use"] for joint in joints),
        "ticks_leaving_range": sum(joint["ticks_leaving_range"] for joint in joints),
        "altered_rms": math.sqrt(squares / followed) if followed else None,
        "altered_max": max((joint["altered_max"] for joint, n in found if n), default=None),
        "samples_outside_range": sum(joint["samples_outside_range"] for joint in joints),
        "limited_ticks": _added(joint["limited_ticks"] for joint in joints),
        "barriers": _distinct(joint["barriers"] for joint in joints),
    }


def _added(tables: Iterable[dict[str, int]]) -> dict[str, int]:
    total = Counter[str]()
    for table in tables:
        total.update(table)
    return dict(total)


def _greatest(tables: Iterable[dict[str, float]]) -> dict[str, float]:
    listed = list(tables)
    return {key: max(table[key] for table in listed) for key in listed[0]}


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))
