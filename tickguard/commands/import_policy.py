"""`tickguard import`: a LeRobot checkpoint becomes a policy folder."""

from pathlib import Path
from typing import Annotated

import typer

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output


def import_policy(
    checkpoint: Annotated[Path, typer.Argument(help="A LeRobot checkpoint's folder.")],
    robot: flag.Robot,
    out: Annotated[Path, typer.Option(help="The policy folder to create.")],
    units: Annotated[
        str | None,
        typer.Option(help="The training data's unit, or one for each action: deg,deg,normalized."),
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="The training data's rate. Default: the dataset's, or 30."),
    ] = None,
    joints: Annotated[
        str | None, typer.Option(help="The robot's joints in the policy's order: A,B,C.")
    ] = None,
    dataset: Annotated[
        Path | None, typer.Option(help="The training dataset, to read its rate and joint names.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Sampling steps. Fewer than trained turns DDPM into DDIM.")
    ] = None,
    as_json: flag.Json = False,
) -> None:
    """Turn a LeRobot checkpoint into a policy folder.

    It checks that the folder acts as the checkpoint does. It needs LeRobot installed.
    """
    from tickguard.app_processor.lerobot.importing import TOLERANCE, import_checkpoint
    from tickguard.protocol.robot.profile import read_profile

    with show_progress("Reading the checkpoint") as progress:
        result = import_checkpoint(
            checkpoint,
            read_profile(robot),
            out,
            dataset=dataset,
            rate=rate,
            joints=joints.split(",") if joints else None,
            units=units.split(",") if units else None,
            steps=steps,
            progress=lambda stage: progress.update(text=stage),
        )

    manifest = result.manifest
    cameras = [camera.name for camera in manifest.cameras]
    if as_json:
        facts = manifest.model_dump(include={"kind", "rate_hz", "joints", "horizon", "steps"})
        facts |= {"policy": str(out), "cameras": cameras, "parity_error": result.error}
        output.print_json(facts)
        return
    typer.echo(f"Wrote {out}: {', '.join(manifest.joints)} at {manifest.rate_hz:g} Hz.")
    if result.error is None:
        typer.echo(f"It runs under torch, from {manifest.model}.")
    else:
        typer.echo(
            f"On random inputs it differs from LeRobot by at most {result.error:.1e} "
            f"of a joint's range ({TOLERANCE:.0e} is allowed)."
        )
    if manifest.diffusion.sampler == "ddpm":
        typer.echo(f"It takes {manifest.steps} DDPM steps, as trained; --steps 10 is much faster.")
    typer.echo(output.next_run(robot, out, cameras))
