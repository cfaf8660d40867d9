"""`doctor`."""

import dataclasses
from typing import Any

from typer import Context, Exit

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@flag.taking(flag.PLACE, flag.LOADING)
def doctor(
    context: Context,
    config: flag.Config = None,
    robot: flag.Robot = "",
    policy: flag.Policy = "",
    as_json: flag.Json = False,
    **_: Any,
) -> None:
    """Check the port, profile, policy and this computer.

    It checks what it is given, and prints a mend for each fault. Nothing moves.
    """
    from rich.text import Text

    from tickguard._doctor import check_all
    from tickguard.app_processor.daemon.settings import read_settings

    settings = read_settings(config, flag.typed(context, "config", "as_json"))
    with show_progress("checking"):
        findings = list(check_all(settings))
    failed = any(finding.result == "failed" for finding in findings)
    if as_json:
        output.print_json({"ok": not failed, "checks": list(map(dataclasses.asdict, findings))})
    else:
        console = output.console()
        for found in findings:
            result = f"{found.result:8}", f"bold {COLOURS[found.result]}"
            console.print(Text.assemble(result, f"{found.check:13}{found.text}"), soft_wrap=True)
            if found.mend:
                console.print(
                    Text.assemble((f"{'':8}{'mend':13}", "dim"), found.mend), soft_wrap=True
                )
        place = settings.sim or settings.port or settings.drive
        given = {"--robot": settings.robot, "--policy": settings.policy, "--port or --drive": place}
        if missing := [name for name, value in given.items() if not value]:
            console.print(f"To check more, give {', '.join(missing)}.", style="dim", soft_wrap=True)
    if failed:
        raise Exit(1)
