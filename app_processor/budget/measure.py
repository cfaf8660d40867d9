"""Timing a policy on this machine, against the budget of its robot."""

import bisect
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tickguard.app_processor.budget.pace import HEADROOM, planned_ms
from tickguard.app_processor.budget.pacing import ASK_EVERY_MS
from tickguard.app_processor.budget.steps import checked_steps
from tickguard.app_processor.motion.grid import check_line
from tickguard.app_processor.policies.manifest import MAX_STEPS
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.app_processor.policies.seams import Wrapper
from tickguard.app_processor.runtime.sources import WARM_UP_CALLS, PolicySource
from tickguard.protocol.errors import InputError

LEAST_CALLS = 20
LEAST_S, MOST_S = 3.0, 15.0
MOST_CALLS = 100_000


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The keys of `tickguard budget --json`. Those of the network are None for a server."""

    fits: bool
    advice: str
    lease_ms: int
    lease_needed_ms: int
    horizon: int
    horizon_needed: int
    rate_hz: float
    calls: int
    median_ms: float
    p95_ms: float
    slowest_ms: float
    planned_ms: float
    camera_ms: float
    link_ms: float
    encoder_ms: float | None
    pass_ms: float | None
    steps: int | None
    most_steps: int | None
    device: str | None = None  # after any fall back
    int8: bool = False
    int8_error: float | None = None


def measure(
    source: PolicySource, calls: int | None = None, progress: Callable[[int], None] = lambda _: None
) -> Budget:
    """Call the policy as a run does. Without `calls`, for 3 to 15 s."""
    if calls is not None and not 1 <= calls <= MOST_CALLS:
        raise InputError(f"--calls {calls}: it must be 1 to {MOST_CALLS}")
    check_line(source.envelope.profile)
    pose, network = source.envelope.profile.home, source.policy
    while isinstance(network, Wrapper):
        network = network.inner
    for _ in range(WARM_UP_CALLS - 1):
        source.rehearse(pose)
    taken: list[float] = []
    parts: list[tuple[float, float]] = []
    began = time.monotonic()
    while not (len(taken) == calls if calls else _is_enough(len(taken), time.monotonic() - began)):
        taken.append(source.rehearse(pose, moving=True))
        parts += [network.timing] if isinstance(network, OnnxPolicy) else []
        progress(len(taken))
        # Calls in a tight loop find warm caches, which those of a run do not.
        time.sleep(max(ASK_EVERY_MS - taken[-1], 0) / 1000)
    if not isinstance(network, OnnxPolicy):
        return replace(judge(source, taken), device=getattr(network, "device", None))
    encoder_ms, passes_ms = 1000 * np.median(parts, axis=0)
    pass_ms = float(passes_ms) / network.steps
    found = judge(source, taken, float(encoder_ms), pass_ms, network.steps, network.step_limit)
    found = replace(found, most_steps=checked_steps(network, found.most_steps or 0))
    return replace(found, device=network.device, int8=network.int8, int8_error=network.int8_error)


def judge(
    source: PolicySource,
    calls_ms: list[float],
    encoder_ms: float | None = None,
    pass_ms: float | None = None,
    steps: int | None = None,
    step_limit: int = MAX_STEPS,
) -> Budget:
    """The budget for calls that took these times. Its `most_steps` goes by the time alone."""
    pace, planned, median = source.pace, planned_ms(calls_ms), statistics.median(calls_ms)
    need = pace.need(planned)
    most_steps = None
    if steps and pass_ms:

        def is_too_many(count: int) -> bool:
            # The tail may grow with the work, or be the machine's own: allow for the worse.
            more = (count - steps) * pass_ms
            return not pace.fits(planned + max(more * planned / median, more * (1 + HEADROOM)))

        most_steps = bisect.bisect_left(range(1, step_limit + 1), True, key=is_too_many)
    return Budget(
        fits=pace.fits(planned),
        advice=pace.shortfall(planned),
        lease_ms=source.envelope.profile.timing.lease_ms,
        lease_needed_ms=need.lease_ms,
        horizon=pace.horizon,
        horizon_needed=need.horizon,
        rate_hz=pace.rate_hz,
        calls=len(calls_ms),
        median_ms=median,
        p95_ms=float(np.percentile(calls_ms, 95)),
        slowest_ms=max(calls_ms),
        planned_ms=planned,
        camera_ms=pace.camera_ms,
        link_ms=need.link_ms,
        encoder_ms=encoder_ms,
        pass_ms=pass_ms,
        steps=steps,
        most_steps=most_steps,
    )


def _is_enough(calls: int, seconds: float) -> bool:
    return (calls >= LEAST_CALLS and seconds >= LEAST_S) or (calls >= 3 and seconds >= MOST_S)
