"""`budget`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output

if TYPE_CHECKING:
    from tickguard.app_processor.budget.measure import Budget


@flag.taking(flag.LOADING, flag.HOLDS)
def budget(
    robot: flag.Robot,
    policy: flag.Policy,
    calls: Annotated[
        int | None, Option(help="How many to time. Default: as many as take 3 to 15 s.")
    ] = None,
    as_json: flag.Json = False,
    model: Annotated[Path | None, Option(help="Your own MJCF or URDF, for sim cameras.")] = None,
    **flags: Any,
) -> None:
    """Time a policy, and say whether it keeps the arm moving.

    Nothing moves. It exits with 1 if the policy is too slow for the profile's lease.
    """
    from tickguard._assembly import Setup, fit_arm, open_for_timing
    from tickguard.app_processor.budget.measure import measure
    from tickguard.app_processor.cameras.live import StandIn

    setup = Setup(robot=robot, policy=policy, model=model, **flag.keywords(flags))
    with contextlib.ExitStack() as stack:
        progress = stack.enter_context(show_progress("loading the policy"))
        source = open_for_timing(stack, setup, fit_arm(setup)[0])
        output.warn(
            f"no --camera {name}=SOURCE: assuming 640x480 at 30 frames a second"
            for name, feed in source.cameras.feeds.items()
            if isinstance(feed, StandIn)
        )
        found = measure(source, calls, lambda done: progress.update(done, "timing the policy"))
    output.show(as_json, dataclasses.asdict(found), _words(found))
    if not found.fits:
        raise Exit(1)


def _words(found: "Budget") -> str:
    rows = {"one call": f"{found.median_ms:.1f} ms at the median of {found.calls}"}
    if found.steps:
        passes = f"{found.steps} x {found.pass_ms:.2f} ms"
        rows["network"] = f"encoder {found.encoder_ms:.1f} ms + {passes}"
    if found.device:
        rows["device"] = found.device
    if found.int8_error is not None:
        verdict = "in use" if found.int8 else "refused"
        rows["int8"] = f"{verdict}; it moves an action by up to {found.int8_error:.2%} of its range"
    rows["tail"] = (
        f"95% within {found.p95_ms:.1f} ms, slowest {found.slowest_ms:.1f} ms; "
        f"planning for {found.planned_ms:.0f} ms"
    )
    if found.camera_ms:
        rows["cameras"] = f"frames up to {found.camera_ms:.0f} ms old"
    rows["link"] = f"{found.link_ms:.0f} ms from an answer until it takes over"
    rows["lease"] = f"{found.lease_needed_ms} ms needed; the profile has {found.lease_ms}"
    rows["horizon"] = (
        f"{found.horizon_needed} rows at {found.rate_hz:g} Hz needed; "
        f"the policy has {found.horizon}"
    )
    if found.most_steps is not None and (found.steps, found.most_steps) != (1, 1):
        rows["steps"] = f"{found.most_steps or 'none'} would fit and keep the policy's own motion"
    table = "\n".join(f"  {name:9} {text}" for name, text in rows.items())
    if found.fits:
        return f"It fits: at these times the motion is unbroken.\n\n{table}"
    return f"It does not fit.\n\n{table}\n\n{found.advice[0].upper()}{found.advice[1:]}"
