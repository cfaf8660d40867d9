"""`eval`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import tickguard
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError
from tickguard.protocol.terminal import one_line

EPISODES, JUDGE = "The episodes", "Who judges: by default you, with + and -"


@flag.taking(
    flag.PLACE, flag.ARMING, flag.STREAM, flag.VIDEO, flag.LOADING, flag.HOLDS, flag.LEADING
)
def evaluate(
    robot: flag.Robot,
    policy: Annotated[
        list[str],
        Option(
            "--policy",
            metavar="POLICY",
            help="A policy's folder, a server's URL, python:FILE:NAME, or demo. Repeat to compare.",
        ),
    ],
    sim: flag.Sim = False,
    yes: flag.Yes = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new folder, or one to resume. Default: one under runs/."),
    ] = None,
    episodes: Annotated[
        int, flag.in_panel(EPISODES, "The most for each policy.", metavar="N")
    ] = 20,
    seconds: Annotated[
        float | None,
        flag.in_panel(EPISODES, "The longest. Default: the scene's, or 30.", metavar="S"),
    ] = None,
    start: Annotated[
        str | None,
        flag.in_panel(
            EPISODES,
            "A pose, or python:FILE:NAME for a list or a function. Default: home.",
            metavar="A,B,...",
        ),
    ] = None,
    spread: Annotated[
        str | None,
        flag.in_panel(
            EPISODES,
            "Each way round the start, as a share of each joint's range. Default: 0.015.",
            metavar="SHARE",
        ),
    ] = None,
    alpha: Annotated[
        float, flag.in_panel(EPISODES, "The chance of naming a policy better wrongly.")
    ] = 0.05,
    stop_early: Annotated[
        bool, flag.in_panel(EPISODES, "End a comparison once its result is clear.")
    ] = True,
    scene: Annotated[
        str | None, flag.in_panel(JUDGE, "A simulated task, such as pillar.", metavar="NAME")
    ] = None,
    success: Annotated[
        str | None,
        flag.in_panel(
            JUDGE,
            "A function that is true of a successful observation.",
            metavar="python:FILE:NAME",
        ),
    ] = None,
    view: Annotated[bool, flag.in_panel(JUDGE, "Watch and judge in a browser.", "--view")] = False,
    socket: Annotated[
        Path | None, flag.in_panel(JUDGE, "Take `tickguard mark` and `stop` at this socket.")
    ] = None,
    condition: Annotated[
        list[str] | None,
        flag.in_panel(
            flag.SIMULATION,
            "The range of payload_kg, friction, latency_ms, light or obstacles; or none. "
            "Repeatable.",
            metavar="NAME=LOW:HIGH",
        ),
    ] = None,
    virtual_time: flag.VirtualTime = False,
    ideal: flag.Ideal = False,
    latency_ms: flag.Latency = None,
    model: flag.Model = None,
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Run episodes with resets, and say how often a policy succeeds, or which is better.

    For example:

    tickguard eval --robot so101 --policy demo --sim --virtual-time --scene pillar
    """
    flags |= {
        "virtual_time": virtual_time,
        "ideal": ideal,
        "latency_ms": latency_ms,
        "model": model,
    }
    keywords = flag.placed(flags, sim, False, yes)
    del keywords["dry_run"]
    from tickguard.protocol.config.python_files import is_python

    result = tickguard.evaluate(
        robot,
        policy,
        episodes=episodes,
        seconds=seconds,
        out=out,
        scene=scene,
        success=success,
        start=start if is_python(start) else _numbers("--start", start),
        spread=_numbers("--spread", spread),
        conditions=_conditions(condition or []),
        alpha=alpha,
        stop_early=stop_early,
        view=view,
        socket=socket,
        progress=True,
        **keywords,
    )
    end_with_results(result, as_json)


def end_with_results(evaluation: "tickguard.Evaluation", as_json: bool) -> None:
    """Print them, and exit with 1 if the governor broke a promise in any episode."""
    from tickguard.app_processor.evaluation import results
    from tickguard.app_processor.evaluation.folder import PAGE

    summary, lines = evaluation.summary, [""]
    for each in summary["policies"]:
        count = f"{each['successes']} of {each['episodes']}"
        lines.append(f"{each['policy']}: {count} ({results.rate_text(each)}, at 95%)")
        times = "{median:.1f} s in the median, {least:.1f} to {most:.1f}"
        told = {
            "time": times.format(**each["seconds"]) if each["successes"] else "",
            "failures": results.tally(each["failure_causes"]),
            "stops": results.tally(each["stop_causes"]) or "0",
            "holds": str(each["holds"] or ""),
            "takeovers": f"{each['takeovers']}"
            + f", in {each['aided']} aided successes" * bool(each["aided"]),
        }
        lines += [f"  {name:<10} {text}" for name, text in told.items() if text]
        lines += [f"  fails with {results.finding_text(one)}" for one in each["failures_share"]]
    lines += ["", "{}. {}".format(*results.headline(summary))]
    lines += [f"violated: {text}" for text in summary["violations"]]
    lines.append(f"Plots: {evaluation.folder / PAGE}")
    output.show(as_json, summary | {"folder": str(evaluation.folder)}, *map(one_line, lines))
    if summary["violations"]:
        raise Exit(1)


def _numbers(name: str, text: str | None, between: str = ",") -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(between)]
    except ValueError:
        raise InputError(f"{name} {text}: should be numbers, with '{between}' between") from None


def _conditions(texts: list[str]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return texts[0]
    pairs = [text.partition("=")[::2] for text in texts]
    return {name.strip(): _numbers(f"--condition {name}", ends, ":") for name, ends in pairs}
