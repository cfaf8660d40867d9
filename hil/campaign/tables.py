"""The tables of a campaign's page. Whatever a user wrote is escaped here."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape

from tickguard.hil.campaign.checks import CHECKS
from tickguard.hil.campaign.detectors import DETECTORS
from tickguard.hil.campaign.summary import Summary
from tickguard.hil.campaign.verdict import Result
from tickguard.hil.faults.kinds import KINDS
from tickguard.hil.stl.promise import promise
from tickguard.protocol.robot.profile import Profile

BARS = 25  # of the histogram of responses
NOT_MET = {"idle": "no effect", "masked": "masked", "unseen": "unseen"}


def table(style: str, heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Heads and cells are HTML. One that is a whole element is left as it is."""

    def row(cells: Iterable[str], tag: str) -> str:
        whole = (c if c.startswith(f"<{tag}") else f"<{tag}>{c}</{tag}>" for c in cells)
        return f"<tr>{''.join(whole)}</tr>"

    body = row(heads, "th") + "".join(row(cells, "td") for cells in rows)
    return f'<div class="scroll"><table class="{style}">{body}</table></div>'


def matrix(summary: Summary) -> str:
    cells = {(entry["kind"], entry["detector"]): entry for entry in summary["faults"]}
    kinds = [kind for kind in KINDS if any(kind == each for each, _ in cells)]
    detectors = [name for name in DETECTORS if any(name == each for _, each in cells)]
    upright = [
        f'<th class="up"><span>{name}</span></th>' for name in (*detectors, *NOT_MET.values())
    ]
    rows = []
    for kind in kinds:
        channel = f" ({KINDS[kind].channel})" if KINDS[kind].channel else ""
        entries = [cells.get((kind, detector)) for detector in detectors]
        rest = [sum(entry[fate] for entry in entries if entry) for fate in NOT_MET]
        others = [f'<td class="cell hint">{count or ""}</td>' for count in rest]
        rows.append([kind, escape(KINDS[kind].words + channel), *map(_cell, entries), *others])
    return table("matrix wide", ["Fault", "", *upright], rows)


def _cell(entry: Summary | None) -> str:
    if not entry or not (entry["met"] or entry["missed"]):
        return '<td class="cell"></td>'
    met, missed = entry["met"], entry["missed"]
    style, text = ("missed", f"{met}/{met + missed}") if missed else ("met", met)
    title = f"{entry['kind']}: {entry['detector']}: {met} in time, {missed} missed"
    return f'<td class="cell {style}" title="{title}">{text}</td>'


def responses(summary: Summary, results: Iterable[Result]) -> str:
    bars: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for each in (each for result in results for each in result.expectations):
        if each.response_ms is not None:
            share = each.response_ms / each.bound_ms if each.bound_ms else 1
            bars[each.detector][min(int(share * BARS), BARS - 1)] += 1
    rows = [
        [
            f"<b>{name}</b>",
            escape(detector.words),
            *_numbers(seen["responses"], seen["median_ms"], seen["worst_ms"], seen["bound_ms"]),
            *_numbers(seen["margin_ms"]),
            _spread(bars[name]),
        ]
        for name, detector in DETECTORS.items()
        if (seen := summary["detectors"].get(name))
    ]
    heads = _heads("Responses", "Median, ms", "Worst", "Bound", "Margin")
    return table("responses wide", ["Detector", "", *heads, "From 0 to the bound"], rows)


def _spread(counts: Counter[int]) -> str:
    most = max(counts.values())
    heights = (max(100 * counts[bar] / most, 10) if counts[bar] else 0 for bar in range(BARS))
    bars = "".join(f'<i style="height:{height:.0f}%"></i>' for height in heights)
    return f'<div class="spread">{bars}</div>'


def checks(summary: Summary, profile: Profile) -> str:
    """A clause of the promise that every joint has is shown for the first."""
    meanings: dict[str, str] = {}
    for clause in promise(profile):
        meanings.setdefault(clause.name.partition(".")[0], f"<code>{escape(clause.formula)}</code>")
    meanings |= {name: escape(check.__doc__ or "") for name, check in CHECKS.items()}
    rows = []
    for name, meaning in meanings.items():
        failed = summary["failed_checks"].get(name, 0)
        cells = [f'<td class="number{" below" * bool(failed)}">{failed:,}</td>', "", "", "", ""]
        if seen := summary["margins"].get(name):
            cells[1:] = (
                *_numbers(seen["median"], seen["least"]),
                escape(seen["unit"]),
                str(seen["trial"]),
            )
        rows.append([f"<b>{escape(name)}</b>", *cells, meaning])
    heads = ["Check", *_heads("Failed", "Median", "Least"), "", "In trial", "What has to hold"]
    return table("checks", heads, rows)


def failures(entries: Sequence[Summary]) -> str:
    rows = [
        [
            str(entry["trial"]),
            f"<code>{escape(' '.join(entry['faults']))}</code>",
            "<br>".join(escape(text) for text in entry["failures"].values()),
        ]
        for entry in entries
    ]
    return table("moments", ["Trial", "Faults", "What failed"], rows)


def _heads(*names: str) -> list[str]:
    return [f'<th class="number">{name}</th>' for name in names]


def _numbers(*values: float) -> list[str]:
    return [f'<td class="number{" below" * (value < 0)}">{value:,.6g}</td>' for value in values]
