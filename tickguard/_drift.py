"""Looking for drift in recorded episodes."""

import warnings
from collections.abc import Mapping
from typing import Any, cast

from tickguard.app_processor.monitors.arrays import LEAST_REFERENCE, check_match, shapes_of
from tickguard.app_processor.monitors.diagnosis import ADVICE, Cause
from tickguard.app_processor.monitors.inputs import Episodes, read_taps
from tickguard.app_processor.monitors.monitor import RESERVE
from tickguard.app_processor.monitors.offline import scan
from tickguard.app_processor.progress import show_progress
from tickguard.protocol.errors import InputError, suggest


def monitor(
    reference: Episodes,
    stream: Episodes,
    *,
    method: str = "restart",
    false_alarm: float = 0.01,
    causes: Mapping[str, str] | None = None,
    episode_s: float | None = None,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Any]:
    """Test whether the episodes of `stream` drift from those of `reference`, and say how.

    Each is a path, as for `tickguard monitor`, or maps each tap's name to an array with a row for
    each episode. The result is that command's JSON. `false_alarm` holds for all taps together.
    """
    if seed < 0:
        raise InputError(f"--seed {seed}: it must be 0 or more")
    with show_progress("reading the episodes", unit="episodes", enabled=progress) as shown:
        reference_taps = read_taps(reference, "reference", LEAST_REFERENCE, episode_s)
        stream_taps = read_taps(stream, "stream", 1, episode_s)
        check_match(
            shapes_of(reference_taps),
            stream_taps,
            "stream" if isinstance(stream, Mapping) else str(stream),
        )
        for tap, cause in (causes or {}).items():
            for word, choices in ((tap, reference_taps), (cause, ADVICE)):
                if word not in choices:
                    raise InputError(f"--cause {tap}={cause}: '{word}': {suggest(word, choices)}")
        held, count = (len(next(iter(taps.values()))) for taps in (reference_taps, stream_taps))
        shown.text, shown.total = "monitoring", count
        findings = scan(
            reference_taps,
            stream_taps,
            method=method,
            false_alarm=false_alarm,
            seed=seed,
            causes=cast("Mapping[str, Cause]", causes),
            progress=shown.advance,
        )
    if held < min(count, RESERVE) and method != "conformal":
        warnings.warn(
            f"the reference's {held} episodes run out before the stream's {count}, so part of the "
            "stream was set aside to renew it; a larger reference finds a change sooner",
            stacklevel=2,
        )
    return findings.model_dump()
