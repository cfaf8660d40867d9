"""`check`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from tickguard.commands import options as flag, output
from tickguard.commands.records import print_verdict

if TYPE_CHECKING:
    from tickguard.app_processor.record.check import CheckResult
    from tickguard.app_processor.stl.outcome import Outcome

STYLES = {"holds": "green", "violated": "bold red", "undecided": "bold yellow"}


def check(
    run: flag.RunFolder,
    spec: Annotated[
        list[str] | None,
        Option(metavar="FORMULA", help="Such as 'always(abs(cmd.elbow) <= 1.5)'. Repeatable."),
    ] = None,
    specs: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of named formulas.")
    ] = None,
    as_json: flag.Json = False,
) -> None:
    """Check a run against formulas of temporal logic.

    Without a formula it judges the run: it exits with 1 if that is violated or incomplete.

    With formulas it exits with 1 unless all of them hold and no tick was lost.
    """

    from tickguard.app_processor.record.check import check_run
    from tickguard.app_processor.stl.specification import Specification, read_specifications

    wanted = read_specifications(specs) if specs else []
    for number, formula in enumerate(spec or [], 1):
        name = "spec" if spec == [formula] else f"spec {number}"
        wanted.append(Specification(name, formula, f"--{name}"))
    checked = check_run(run, wanted)
    output.warn(checked.warnings)
    if as_json:
        output.print_json(checked.to_json())
    else:
        _print(checked)
    if checked.verdict != "holds":
        raise Exit(1)


def _print(checked: "CheckResult") -> None:
    from rich.table import Table
    from rich.text import Text

    console = output.console()
    table = Table("name", "verdict", "robustness", "decided by", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for outcome in checked.outcomes:
        verdict = Text(outcome.verdict, STYLES[outcome.verdict])
        table.add_row(outcome.name, verdict, _robustness(outcome), _reason(outcome))
    console.print(table)
    for outcome in checked.outcomes:
        if outcome.past_end:
            effect = "cannot change the verdict"
            if outcome.verdict == "undecided":
                effect = "would decide it; shorten the window, or bound the operator around it"
            console.print(
                f"{outcome.name}: a window passes the end of the trace at {checked.end:g} s, "
                f"and what follows {effect}.",
                soft_wrap=True,
            )
    if len(checked.outcomes) > 1:
        held = sum(outcome.verdict == "holds" for outcome in checked.outcomes)
        console.print(f"{held} of {len(checked.outcomes)} hold.", style="bold")
    print_verdict(checked.summary)


def _robustness(outcome: "Outcome") -> str:
    from tickguard.app_processor.stl.outcome import SCALED

    if math.isinf(outcome.robustness):
        return "-"
    return f"{outcome.robustness:.4g} {'' if outcome.unit == SCALED else outcome.unit}"


def _reason(outcome: "Outcome") -> str:
    if (witness := outcome.witness) is None:
        return ""
    margin = "" if witness.margin is None else f"{witness.margin:+.4g} {witness.unit}".strip() + " "
    return f"{margin}at {witness.time:g} s: {witness.predicate}"
