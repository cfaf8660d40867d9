"""Orders to a running daemon."""

import warnings
from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option

import tickguard
from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.protocol.terminal import one_line

COUNTS = ("number", "successes", "failures")
EVENTS = 5  # the newest of the log, under the status


def status(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """Show what a daemon's arm is doing, and why."""
    print_status(tickguard.Client(socket).status(), as_json, details=True)


def arm(
    socket: flag.Socket = None,
    acknowledge: Annotated[
        bool, Option("--acknowledge", help="Clear a latched fault first.")
    ] = False,
    as_json: flag.Json = False,
) -> None:
    """Turn torque on, and start the daemon's policy."""
    status = tickguard.Client(socket).arm(acknowledge=acknowledge)
    if inside := status["inside_barrier"]:
        warnings.warn(inside, stacklevel=1)
    print_status(status, as_json)


def stop(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """Brake, and hold until the next `arm`."""
    print_status(tickguard.Client(socket).stop(), as_json)


def disarm(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """`tickguard disarm`, where the arm is a daemon's."""
    client = tickguard.Client(socket)
    if not (before := client.status())["simulated"] and before["unparked"]:
        warnings.warn(f"{before['unparked']}: without torque it may fall", stacklevel=1)
    print_status(client.disarm(), as_json)


def acknowledge(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """Clear a latched fault whose cause has gone.

    Nothing moves until the next `arm`.
    """
    print_status(tickguard.Client(socket).acknowledge(), as_json)


def swap(
    policy: Annotated[str, Argument(help="A policy's folder, a server's URL, or demo.")],
    socket: flag.Socket = None,
    as_json: flag.Json = False,
) -> None:
    """Change the daemon's policy at standstill.

    The new one is loaded and warmed first. If it is bad, the old one runs on.
    """
    with show_progress("loading and warming the policy"):
        result = tickguard.Client(socket).swap(policy)
    print_status(result, as_json, details=True)


def take_over(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """Give the arm to the daemon's --leader."""
    print_status(tickguard.Client(socket).take_over(), as_json)


def hand_back(socket: flag.Socket = None, as_json: flag.Json = False) -> None:
    """Give the arm to the policy, after a takeover or a reset."""
    print_status(tickguard.Client(socket).hand_back(), as_json)


def reset(
    pose: Annotated[
        str | None, Option(metavar="A,B", help="A position for each joint. Default: home.")
    ] = None,
    socket: flag.Socket = None,
    acknowledge: flag.Acknowledge = False,
    as_json: flag.Json = False,
) -> None:
    """Take the daemon's arm slowly to a start, and hold it there.

    It arms if need be. `hand-back` or `arm` then starts the policy.
    """
    try:
        positions = None if pose is None else [float(part) for part in pose.split(",")]
    except ValueError:
        raise tickguard.InputError(f"--pose {pose}: write numbers, with commas between") from None
    with show_progress("resetting the arm"):
        result = tickguard.Client(socket).reset(positions, acknowledge=acknowledge)
    print_status(result, as_json)


def task(
    text: Annotated[str, Argument(help="The instruction.")],
    socket: flag.Socket = None,
    as_json: flag.Json = False,
) -> None:
    """Give the daemon's policy a new instruction."""
    print_status(tickguard.Client(socket).set_task(text), as_json, details=True)


def mark(
    kind: Annotated[str, Argument(help="start, success, failure or end.")],
    note: Annotated[str, Argument(help="Words to keep with it.")] = "",
    socket: flag.Socket = None,
    as_json: flag.Json = False,
) -> None:
    """Mark an episode's start or end in the daemon's record.

    An end, a success or a failure counts only after a start.
    """
    client = tickguard.Client(socket)
    counts = kind == "start" or client.status()["episode"]["running"]
    result = client.mark(kind, note)
    if not counts:
        warnings.warn("no episode is running: `tickguard mark start` begins one", stacklevel=1)
    said = f"episode {result['episode']['number']}: {kind}" if counts else "nothing was counted"
    output.show(as_json, result, said)


def print_status(status: dict[str, Any], as_json: bool, details: bool = False) -> None:
    if as_json:
        output.print_json(status)
        return
    from rich.text import Text

    console = output.console()

    def line(head: str, style: str, text: str) -> None:
        console.print(Text.assemble((head, style), one_line(text)), soft_wrap=True)

    style = f"bold {output.STATE_COLOURS.get(status['state'], 'default')}"
    line(status["state"], style, f"  {status['text']}. {status['advice']}".rstrip())
    for label, parts in _details(status).items() if details else ():
        if text := ", ".join(filter(None, parts)):
            line(f"  {label:9}", "dim", text)
    for event in status["events"][-EVENTS:] if details else ():
        line(f"  {datetime.fromisoformat(event['time']).astimezone():%T} ", "dim", event["text"])


def _details(status: dict[str, Any]) -> dict[str, list[str | None]]:
    policy, link, record = status["policy"], status["link"], status.get("record")
    drift, control, episode = status.get("drift", {}), status.get("control"), status["episode"]
    age, lease = status["evidence"]["age_ms"], status["evidence"]["lease_ms"]
    return {
        "robot": [status["robot"], status["governor"]["name"], *status["governor"]["real_time"]],
        "joints": [f"{name} {joint['measured']:.3f}" for name, joint in status["joints"].items()],
        "barriers": [
            f"{nearest['point']} {nearest['margin_mm']:.0f} mm from {nearest.get('other', name)}"
            for name, nearest in status["barriers"].items()
        ],
        "policy": [
            policy["name"],
            policy["state"],
            policy["latency_ms"] and f"{policy['latency_ms']:.0f} ms a call",
            policy["restarts"] and f"restarts: {policy['restarts']}",
            policy["error"] or policy["warning"],
        ],
        "task": [policy["task"]],
        "control": [control["who"], f"takeovers: {control['takeovers']}"] if control else [],
        "episodes": [f"{key}: {episode[key]}" for key in COUNTS if episode.get(key)],
        "evidence": [] if age is None else [f"{age} ms old", f"lease {lease} ms"],
        "link": [
            f"{link['chunks_admitted']} chunks admitted",
            f"{sum(link['chunks_refused'].values())} refused",
            f"{link['bad_frames']} bad frames",
        ],
        "record": [
            record["folder"],
            f"{record['bytes'] / 1e6:.0f} of {record['budget_bytes'] / 1e6:.0f} MB",
            record["error"],
        ]
        if record
        else [],
        "drift": [" ".join(filter(None, map(drift.get, ("text", "advice", "error"))))],
        "view": [status.get("view")],
    }
