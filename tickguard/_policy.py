"""Loading a policy, for a program that calls it or runs it more than once."""

from pathlib import Path

from tickguard.app_processor.policies import Policy, loading
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile


def load_policy(
    policy: str | Path | Policy,
    robot: str | Path | Profile,
    *,
    device: str = "cpu",
    steps: int | None = None,
    seams: str | None = None,
    int8: bool = False,
    threads: int = 1,
) -> Policy:
    """Load `demo`, `demo-flow`, a policy folder, a LeRobot checkpoint or a server's URL.

    The options are the flags of `tickguard run`. A `Policy` is returned as it is, unless `seams`
    asks for a wrapper. Close what you load.
    """
    profile = load_profile(robot)
    return loading.load_policy(
        policy, profile, device=device, steps=steps, seams=seams, int8=int8, threads=threads
    )
