"""The `tickguard` command. Each command imports what it needs when it runs."""

import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

import tickguard
from tickguard.commands import (
    audit,
    bench,
    budget,
    cameras,
    campaign,
    check,
    control,
    daemon,
    doctor,
    evaluation,
    firmware,
    governor,
    holds,
    import_policy,
    locate,
    monitor,
    moves,
    profile,
    records,
    running,
    stats,
    teleop,
    touch,
    train,
    tune,
)
from tickguard.protocol.errors import InputError, TickguardError, file_error
from tickguard.protocol.system import require_posix
from tickguard.protocol.terminal import guard_streams, one_line

JOBS: dict[str, dict[str, Callable[..., object]]] = {
    "On a laptop: move an arm, simulated or real": {
        "demo": running.demo,
        "run": running.run,
        "replay": running.replay,
        "teleop": teleop.teleop,
        "eval": evaluation.evaluate,
        "profile": profile.app,
        "import": import_policy.import_policy,
        "train": train.train,
        "calibrate-hold": holds.calibrate_hold,
        "cameras": cameras.cameras,
        "locate": locate.locate,
        "budget": budget.budget,
        "audit": audit.audit,
        "doctor": doctor.doctor,
        "touch": touch.touch,
        "tune": tune.tune,
        "home": moves.home,
        "park": moves.park,
    },
    "On a bench: test the governor, simulated or on a board": {
        "firmware": firmware.app,
        "campaign": campaign.app,
        "stats": stats.app,
        "bench": bench.bench,
    },
    "On the robot: run unattended": {
        "daemon": daemon.daemon,
        "systemd-unit": daemon.systemd_unit,
        "governor": governor.governor,
        "status": control.status,
        "view": daemon.view,
        "arm": control.arm,
        "stop": control.stop,
        "disarm": moves.disarm,
        "acknowledge": control.acknowledge,
        "swap": control.swap,
        "task": control.task,
        "take-over": control.take_over,
        "hand-back": control.hand_back,
        "reset": control.reset,
        "mark": control.mark,
    },
    "After any run: read what happened": {
        "report": records.report,
        "export": records.export,
        "check": check.check,
        "monitor": monitor.monitor,
    },
}


class _Commands(TyperGroup):
    """Lists the commands in the order of `JOBS`. Typer would put those with subcommands last."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for commands in JOBS.values() for name in commands]


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for job, commands in JOBS.items():
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=job)
        else:
            app.command(name, rich_help_panel=job)(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tickguard {tickguard.__version__}")
        raise typer.Exit


@app.callback()
def _front_door(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run learned policies on robot arms without trusting them.

    Start with `tickguard demo`. Each command has its own --help.
    """


def _drop_types_of_switches(command: Any, parent: typer.Context | None = None) -> None:
    """Typer's help shows `--json <bool>`, as if it took a value."""
    context = typer.Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _drop_types_of_switches(subcommand, context)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(one_line(f"warning: {message}"), file=sys.stderr)


def _fail(message: object, status: int) -> NoReturn:
    print(one_line(f"error: {message}"), file=sys.stderr)
    sys.exit(status)


def _status(error: TickguardError) -> int:
    return 2 if isinstance(error, InputError) else 1


def main() -> None:
    """Exit with 0 if the work was done, 1 if a check failed, and 2 for bad input."""
    guard_streams()
    warnings.showwarning = _show_warning
    command = typer.main.get_command(app)
    _drop_types_of_switches(command)
    try:
        if sys.argv[1:] and {"-h", "--help", "--version"}.isdisjoint(sys.argv):
            require_posix()
        sys.exit(command.main(prog_name="tickguard", standalone_mode=False) or 0)
    except TickguardError as error:
        _fail(error, _status(error))
    except typer.TyperException as error:
        if not (message := error.format_message()):  # no command was given, and help is printed
            sys.exit(2)
        _fail(message, 2)
    except typer.Abort:  # Ctrl-C or the end of the input, at a question
        sys.exit(130)
    except OSError as error:
        if error.filename is None:
            raise
        _fail(failure := file_error(error.filename, error), _status(failure))
