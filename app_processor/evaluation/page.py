"""An evaluation's results as a page with plots."""

from collections.abc import Sequence
from html import escape
from itertools import cycle
from pathlib import Path

import numpy as np

from tickguard.app_processor.evaluation import results
from tickguard.app_processor.evaluation.plan import Outcome, Plan
from tickguard.app_processor.report.figures import Figure, figure, line
from tickguard.app_processor.report.pages import write_page

HUES = ("blue", "orange", "green", "violet", "red", "grey")
QUIET = {"showlegend": False, "hoverinfo": "skip"}

Series = list[tuple[results.Facts, str, list[Outcome]]]  # each policy's results, hue and episodes


def write_results_page(
    path: Path, plan: Plan, outcomes: Sequence[Outcome], summary: results.Facts
) -> None:
    series = [
        (policy, hue, [each for each in outcomes if each.policy == index])
        for index, (policy, hue) in enumerate(zip(summary["policies"], cycle(HUES)))
    ]
    shared = {
        found["condition"] for each in summary["policies"] for found in each["failures_share"]
    }
    names = [name for name in results.drawn(plan, ()) if name in shared or name in plan.conditions]
    headline, detail = results.headline(summary)
    write_page(
        path,
        "evaluation.html",
        headline=headline,
        detail=detail,
        tone="bad" if summary["violations"] else "good" if summary["better"] else "",
        badges=["evaluation", plan.robot, "simulated" * plan.simulated],
        summary=summary,
        plan=plan,
        outcomes=outcomes,
        words=results,
        rates=[_rates(series), _progress(series), _times(series, plan)],
        conditions=[_condition(series, plan, name) for name in names],
    )


def _rates(series: Series) -> Figure:
    traces = []
    for row, (policy, hue, _) in enumerate(series):
        ends, rate = (
            [policy["low"], policy["high"]],
            policy["successes"] / (policy["episodes"] or 1),
        )
        traces.append(line("", hue, ends, [row, row], line={"width": 3}, **QUIET))
        traces.append(line(policy["policy"], hue, [rate], [row], mode="markers", size=12))
    x = {"title": "Rate of success, with its 95% interval", "tickformat": ".0%"}
    return figure(traces, x | {"range": [-0.04, 1.04]}, _rows(series), showlegend=False)


def _progress(series: Series) -> Figure:
    traces = [
        line(policy["policy"], hue, range(len(own) + 1), np.cumsum([0, *(e.success for e in own)]))
        for policy, hue, own in series
    ]
    return figure(traces, {"title": "Round"}, {"title": "Successes so far"}, showlegend=True)


def _times(series: Series, plan: Plan) -> Figure:
    traces = []
    for policy, hue, own in series:
        times = [0, *sorted(each.seconds for each in own if each.success), plan.seconds]
        shares = np.arange(len(times)).clip(max=policy["successes"]) / (len(own) or 1)
        traces.append(line(policy["policy"], hue, times, shares, line={"shape": "hv"}))
    y = {"title": "Succeeded by then", "tickformat": ".0%", "range": [-0.04, 1.04]}
    return figure(traces, {"title": "Seconds into the episode"}, y, showlegend=True)


def _condition(series: Series, plan: Plan, name: str) -> Figure:
    traces = []
    for label, hue, success, shift in (
        ("success", "grey", True, -0.15),
        ("failure", "red", False, 0.15),
    ):
        chosen = [each for *_, own in series for each in own if each.success == success]
        rows = [each.policy + shift + 0.02 * (each.round % 9 - 4) for each in chosen]
        values = results.drawn(plan, chosen)[name]
        traces.append(line(label, hue, values, rows, mode="markers", size=7, hovertemplate="%{x}"))
    return figure(traces, {"title": name}, _rows(series), height=130 + 50 * len(series))


def _rows(series: Series) -> Figure:
    """An axis with a row for each policy. The end of a long name is what tells it apart."""
    names = [policy["policy"] for policy, *_ in series]
    labels = [escape(name if len(name) <= 20 else f"…{name[-19:]}", quote=False) for name in names]
    rows = {"tickvals": list(range(len(names))), "ticktext": labels, "showgrid": False}
    return {"title": "", "range": [len(names) - 0.5, -0.5], **rows}
