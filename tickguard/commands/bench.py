"""`bench`."""

import dataclasses
import importlib
from typing import Annotated

from typer import Argument, Option

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError, suggest

NAMES = (
    "tracking",
    "lag",
    "tick",
    "virtual",
    "plant",
    "jitter",
    "board",
    "barriers",
    "sliding",
    "box",
    "obstacles",
    "collision",
    "contact",
    "memory",
    "pillar",
    "sampler",
    "lerobot",
    "seams",
    "tool",
    "algorithms",
    "teleop",
    "takeover",
    "dagger",
    "camera",
    "depth",
    "drift",
    "hold",
    "tubes",
    "hand",
    "diagnosis",
    "comparison",
    "specs",
    "records",
    "video",
    "export",
    "wide",
    "soak",
)
THROUGH_THE_API = {
    "wide": "_wide.measure",
    "dagger": "_benchmarks.dagger",
    "video": "_benchmarks.video",
    "export": "_benchmarks.export",
}
APART = {  # peers that the bench extra leaves out
    "sequentialized_barnard_tests": "install that, whose licence allows no commercial use"
}


def bench(
    name: Annotated[str, Argument(help=", ".join(NAMES))],
    quick: Annotated[bool, Option("--quick", help="Fewer repeats.")] = False,
    as_json: flag.Json = False,
) -> None:
    """Measure tickguard beside a peer, on this machine."""
    if name not in NAMES:
        raise InputError(f"bench {name}: no such benchmark; {suggest(name, NAMES)}")
    module = THROUGH_THE_API.get(name, f"hil.benchmarks.{name}")
    try:
        with show_progress(f"measuring {name}"):
            result = importlib.import_module(f"tickguard.{module}").measure(quick)
    except ModuleNotFoundError as error:
        mend = APART.get(
            str(error.name).partition(".")[0], "install tickguard with its bench extra"
        )
        raise InputError(f"bench {name}: it needs {error.name}; {mend}") from None
    figures = dataclasses.asdict(result)
    details = figures.pop("details")
    if as_json:
        output.print_json(details | figures)
        return
    print(f"{name}: ours {result.ours:.4g}, {result.peer_name} {result.peer:.4g} ({result.unit})")
    for key, value in details.items():
        print(f"  {key}: {_short(value)}")


def _short(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{key} {_short(part)}' for key, part in value.items())})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
