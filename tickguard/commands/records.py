"""`report` and `export`, and a run's summary in the terminal."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

import tickguard
from tickguard.commands import options as flag, output
from tickguard.commands.evaluation import end_with_results
from tickguard.protocol.errors import InputError
from tickguard.protocol.terminal import one_line

DATASET = "A LeRobot dataset"


def report(run: flag.RunFolder, as_json: flag.Json = False) -> None:
    """Judge a run anew, and write its report.html again.

    It exits with 1 if the verdict is violated or incomplete.
    Of an evaluation's folder it writes the results so far.
    """
    from tickguard.app_processor.record.folder import EVALUATION

    if (run / EVALUATION).is_file():
        evaluation = tickguard.open_evaluation(run)
        evaluation.write_report()
        end_with_results(evaluation, as_json)
        return
    result = tickguard.open_run(run)
    result.write_report()
    end_with(result, as_json)


def export(
    context: Context,
    run: flag.RunFolder,
    more: Annotated[
        list[Path] | None, Argument(metavar="MORE", help="With --lerobot: more runs.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="A new file for the ticks.")] = None,
    loads: Annotated[bool, Option("--loads", help="Add loads, temperatures and heat.")] = False,
    lerobot: Annotated[
        Path | None, flag.in_panel(DATASET, "A new folder for the episodes.", metavar="DIR")
    ] = None,
    rate: Annotated[int, flag.in_panel(DATASET, "Frames in a second.", metavar="HZ")] = 30,
    episodes: Annotated[
        str | None, flag.in_panel(DATASET, "Those of each run. Default: all.", metavar="0-39,45")
    ] = None,
    cameras: Annotated[
        str | None, flag.in_panel(DATASET, "Those to keep, or none. Default: all.", metavar="A,B")
    ] = None,
    task: Annotated[str, flag.in_panel(DATASET, "For episodes that have no instruction.")] = "",
    failures: Annotated[
        bool, flag.in_panel(DATASET, "Keep the episodes marked failure.", "--failures")
    ] = False,
    robot_type: Annotated[
        str | None,
        flag.in_panel(DATASET, "LeRobot's name for the arm, which sets the units.", metavar="NAME"),
    ] = None,
    as_json: flag.Json = False,
) -> None:
    """Write a run's ticks as CSV, or its episodes as a LeRobot dataset.

    The CSV file has one row for each tick while armed, in the joints' units.
    """
    from tickguard._export import export_lerobot
    from tickguard.app_processor.datasets.demonstrations import parse_episodes

    if (csv is None) == (lerobot is None):
        raise InputError("say what to write, with one of --csv FILE and --lerobot DIR")
    for name in flag.typed(context, "run", "more", "csv", "lerobot", "as_json"):
        if (name == "loads") != (csv is not None):
            raise InputError(
                f"--{name.replace('_', '-')}: it is for --{'lerobot' if csv else 'csv'}"
            )
    if lerobot is not None:
        chosen = [] if (cameras or "").strip().lower() == "none" else flag.names(cameras)
        numbers = None if episodes is None else parse_episodes(episodes)
        runs = [run, *(more or ())]
        written = export_lerobot(runs, lerobot, rate, chosen, task, failures, robot_type, numbers)
        count, frames = len(written), sum(len(episode.tick) for episode in written)
        text = f"{lerobot}: {count} episode{'s' * (count != 1)}, {frames} frames"
        output.show(as_json, {"lerobot": str(lerobot), "episodes": count, "frames": frames}, text)
    elif more:
        raise InputError(f"--csv: it holds one run, not {1 + len(more)}")
    else:
        rows = tickguard.open_run(run).export_csv(str(csv), loads=loads)
        output.show(as_json, {"csv": str(csv), "rows": rows}, f"{csv}: {rows} ticks")


def end_with(run: "tickguard.Run", as_json: bool, alterations: bool = False) -> None:
    """Print the run, and exit with 1 if its verdict is `violated` or `incomplete`."""
    print_run(run, as_json, alterations)
    if run.summary["problems"]:
        raise Exit(1)


def print_verdict(summary: dict[str, Any]) -> None:
    from tickguard.app_processor.report import verdict

    console, result = output.console(), verdict(summary)
    for text, style in ((result.headline, "bold"), (result.detail, None)):
        if text:
            console.print(one_line(text), style=style, soft_wrap=True)


def print_run(run: "tickguard.Run", as_json: bool, alterations: bool = False) -> None:
    summary = run.summary
    if summary.get("stop_confirmed") is False and not summary.get("simulated"):
        warnings.warn("the governor did not confirm the stop; it stops by itself", stacklevel=1)
    if as_json:
        output.print_json(summary | {"folder": str(run.folder)})
        return
    console = output.console()
    print_verdict(summary)
    if alterations:
        console.print(_alterations(summary["joints"]))
    if summary.get("drives") and not (summary["dry_run"] or summary.get("released")):
        console.print("Torque was left on. `tickguard park` folds the arm and lets go.")
    console.print(f"Report: {run.folder / 'report.html'}", soft_wrap=True)


def _alterations(joints: dict[str, dict[str, Any]]) -> Any:
    from rich.table import Table

    table = Table("joint", "altered, RMS", "at most", "why (ticks)", box=None, padding=(0, 2))
    for name, joint in joints.items():
        sizes = (joint[key] for key in ("altered_rms", "altered_max"))
        reasons = [f"barrier {name}" for name in joint["barriers"]]
        reasons += [
            f"{'braking for it' if why == 'barrier' else why} {ticks}"
            for why, ticks in joint["limited_ticks"].items()
            if ticks
        ]
        if joint["samples_outside_range"]:
            reasons.insert(0, f"{joint['samples_outside_range']} samples out of range")
        shown = ("-" if size is None else f"{size:.2g} {joint['unit']}" for size in sizes)
        table.add_row(name, *shown, ", ".join(reasons) or "-")
    return table
