"""`monitor`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tickguard
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError

ONLINE = "The monitors of a run or a daemon"


def monitor(
    reference: Annotated[
        Path | None,
        Option(help="Episodes from when all was well: an .npz file, a dataset, or runs."),
    ] = None,
    stream: Annotated[Path | None, Option(help="Later episodes, in order.")] = None,
    method: Annotated[str, Option(help="The test: restart, paper or conformal.")] = "restart",
    false_alarm: Annotated[
        float, Option(help="The chance of any false alarm, over all taps and all time.")
    ] = 0.01,
    causes: Annotated[
        list[str] | None,
        Option(
            "--cause",
            metavar="TAP=CAUSE",
            help="sensor, lighting or environment. Default: by the tap's name. Repeatable.",
        ),
    ] = None,
    episode_s: Annotated[
        float | None, Option(help="Cut recorded armings into episodes of so many seconds.")
    ] = None,
    seed: Annotated[int, Option(help="For the order in which the reference is used.")] = 0,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the martingales in a new HTML file.")
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Show what was found under the file given to --monitor.",
            rich_help_panel=ONLINE,
        ),
    ] = None,
    socket: Annotated[
        Path | None, Option(help="Show what this daemon has found.", rich_help_panel=ONLINE)
    ] = None,
    restart: Annotated[
        bool,
        Option(
            "--restart",
            help="After a mend: drop the alarms, and keep the reference.",
            rich_help_panel=ONLINE,
        ),
    ] = False,
    new_reference: Annotated[
        bool,
        Option(
            "--new-reference",
            help="The change is meant: restart, and take what follows as normal.",
            rich_help_panel=ONLINE,
        ),
    ] = False,
    as_json: flag.Json = False,
) -> None:
    """Find out whether sensors, scene or actions have drifted.

    It says which came first. Give --reference and --stream, or --config, or --socket.
    """
    if bool(reference or stream) + bool(config) + bool(socket) != 1:
        raise InputError("say what to look at: --reference and --stream, --config, or --socket")
    if plot and (plot.exists() or not plot.parent.is_dir()):
        cause = "it exists, and nothing is overwritten" if plot.exists() else "no such folder"
        raise InputError(f"--plot {plot}: {cause}")
    if config:
        found = _stored(config, restart, new_reference)
    elif socket:
        found = _live(socket, restart, new_reference)
    elif not (reference and stream):
        raise InputError(f"--{'stream' if reference else 'reference'}: missing")
    elif restart or new_reference:
        raise InputError(
            f"--{'restart' if restart else 'new-reference'}: it goes with --config or --socket"
        )
    else:
        found = tickguard.monitor(
            reference,
            stream,
            method=method,
            false_alarm=false_alarm,
            causes=dict(map(_cause, causes or ())),
            episode_s=episode_s,
            seed=seed,
            progress=True,
        )
    if plot:
        _write_plot(found, plot)
    if as_json:
        output.print_json(found)
    else:
        _show(found)


def _cause(text: str) -> tuple[str, str]:
    tap, equals, cause = text.rpartition("=")
    if not equals:
        raise InputError(f"--cause {text}: it must be TAP=CAUSE")
    return tap, cause


def _stored(file: Path, restart: bool, new_reference: bool) -> dict[str, Any]:
    from tickguard.app_processor.monitors import state
    from tickguard.app_processor.monitors.settings import read_settings

    settings, path = read_settings(file)
    known = state.MonitorState(settings)
    with state.claiming(path) if restart or new_reference else nullcontext():
        if path.exists() and not new_reference:
            known.load(path)
        if restart or new_reference:
            known = state.restart(known, path, new_reference)
    return known.findings().model_dump()


def _live(socket: Path, restart: bool, new_reference: bool) -> dict[str, Any]:
    client = tickguard.Client(socket)
    if not (status := client.status()).get("drift"):
        raise InputError(f"{socket}: that daemon has no monitors; start it with --monitor FILE")
    if restart or new_reference:
        status = client.request("restart_monitors", new_reference=new_reference)
    found: dict[str, Any] = status["drift"]
    return found


def _write_plot(found: dict[str, Any], path: Path) -> None:
    from tickguard.app_processor.monitors.findings import Findings
    from tickguard.app_processor.report.drift import DriftChart
    from tickguard.app_processor.report.pages import write_page

    write_page(path, "drift.html", drift=DriftChart(Findings.model_validate(found)))


def _show(found: dict[str, Any]) -> None:
    from rich.table import Table

    from tickguard.app_processor.monitors.findings import Findings

    findings = Findings.model_validate(found)
    console = output.console()
    console.print(findings.headline, style="bold", soft_wrap=True)
    for text in filter(None, (findings.advice, found.get("error"))):
        console.print(text, soft_wrap=True)
    if not findings.alarms:
        return
    table = Table("tap", "alarm at episode", "martingale's peak", box=None, padding=(0, 2))
    for tap, episode in findings.alarms.items():
        peak = max([0, *findings.log10_martingales[tap]])
        shown = f"{10**peak:,.0f}" if peak < 6 else f"1e{peak:.0f}"
        table.add_row(tap, "-" if episode is None else str(episode), shown)
    console.print(table)
    console.print(findings.bound, style="dim", soft_wrap=True)
