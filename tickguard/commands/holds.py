"""`calibrate-hold`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import tickguard
from tickguard.commands import options as flag, output


@flag.taking(flag.DATA)
def calibrate_hold(
    good: Annotated[
        list[Path], Argument(help="Episodes that went well: runs, datasets, or folders of them.")
    ],
    robot: flag.Robot,
    policy: flag.Policy,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: hold.npz in the policy's folder, which runs use."),
    ] = None,
    false_holds: Annotated[
        float | None,
        Option(
            metavar="P",
            help="The share of good episodes that may have a hold. "
            "Default: 0.05, or the least that so few episodes can show.",
        ),
    ] = None,
    training: Annotated[
        list[Path] | None,
        Option(metavar="DATA", help="More that the policy knows: its training data. Repeatable."),
    ] = None,
    samples: Annotated[
        int | None,
        Option(metavar="N", help="Drawn at each call, or 0. Default: 4, if the policy samples."),
    ] = None,
    cameras: Annotated[
        str | None,
        Option(metavar="A,B", help="Those to watch, or none. Default: the policy's, or else all."),
    ] = None,
    task: flag.Task = "",
    device: flag.Device = "cpu",
    steps: flag.Steps = None,
    int8: flag.Int8 = False,
    threads: flag.Threads = 1,
    seed: Annotated[int, Option(help="For the policy's noise.")] = 0,
    as_json: flag.Json = False,
    **flags: Any,
) -> None:
    """Find from good episodes when a policy should hold still.

    It then holds while it sees something unfamiliar, or while its samples disagree. For example:

    tickguard calibrate-hold GOOD_RUNS --robot so101 --policy policy
    """
    flags |= {key: flag.names(flags[key]) for key in ("columns", "state_columns")}
    flags |= {"task": task, "device": device, "steps": steps, "int8": int8, "threads": threads}
    found = tickguard.calibrate_hold(
        robot,
        policy,
        good,
        out=out,
        false_holds=false_holds,
        training=training or (),
        samples=samples,
        cameras=flag.camera_names(cameras),
        rate_hz=flags.pop("rate"),
        seed=seed,
        progress=True,
        **flags,
    )
    watched = ["the joints", *(f"camera '{name}'" for name in found["cameras"])]
    watched += [f"{found['samples']} samples at each call"] * bool(found["samples"])
    use = f"Use it with --hold {out}" if out else "Every run of this policy now uses it."
    text = (
        f"Wrote {found['hold']}, from {found['episodes']} episodes. It watches "
        f"{', '.join(watched)}.\nAt most {100 * found['false_holds']:g}% of episodes like those "
        f"should have a hold. {use}"
    )
    output.show(as_json, found, text)
