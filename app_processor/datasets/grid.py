"""From time stamps to a uniform grid."""

import numpy as np
from numpy.typing import NDArray

from tickguard.app_processor.datasets.recording import Recording, cell_error, check_size
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

MIN_RATE_HZ, MAX_RATE_HZ = 0.2, 10_000.0
# Fine enough to keep the shape of sparse waypoints, and no finer than the governor's tick.
RESAMPLED_HZ = (30.0, 1000.0)
GAP_STEPS = 2.5  # a gap is longer than this many usual steps
# Far outside any joint's range, yet small enough that products of slopes stay finite.
_LARGEST = 1e100


def check_rate(rate_hz: float | None) -> None:
    if rate_hz is not None and not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(f"--rate: {rate_hz:g} is outside {MIN_RATE_HZ:g} to {MAX_RATE_HZ:g} Hz")


def on_grid(recording: Recording, rate_hz: float | None) -> tuple[float, Floats, list[str]]:
    """The rate in Hz, the samples at that rate, and all warnings, the recording's own first.

    `rate_hz` is used if the recording has no time stamps.
    """
    values, warnings = recording.values.clip(-_LARGEST, _LARGEST), list(recording.warnings)
    if recording.times is None:
        if rate_hz := rate_hz or recording.stated_rate_hz:
            return float(rate_hz), values, warnings
        raise InputError(
            f"{recording.source}: no column 'time' or 'timestamp' in seconds; give --rate"
        )
    repeated = _repeated_rows(recording, recording.times, values)
    if repeated.any():
        warnings.append(f"repeated rows dropped: {repeated.sum()}")
    times, values = recording.times[~repeated], values[~repeated]
    steps = np.diff(times)
    duration, step = float(times[-1] - times[0]), float(np.median(steps))
    if not duration / len(steps) * 1.001 >= 1 / MAX_RATE_HZ or step > 1 / MIN_RATE_HZ:
        raise InputError(
            f"{recording.source}: column '{recording.time_column}': samples are {step:g} s apart, "
            f"outside {1 / MAX_RATE_HZ:g} to {1 / MIN_RATE_HZ:g} s; time must be in seconds, "
            "or give --rate"
        )
    if step >= 1:
        warnings.append(f"samples are {step:g} s apart; is '{recording.time_column}' in seconds?")
    if rate_hz := regular_rate(times, recording.stated_rate_hz):
        return rate_hz, values, warnings

    ideal = duration * float(np.clip(1 / step, *RESAMPLED_HZ))
    check_size(f"{recording.source}: {duration:g} s on a uniform grid", ideal)
    count = max(round(ideal), 1)
    rate_hz = count / duration
    warnings.append(
        f"time stamps are {steps.min() * 1e3:.4g} to {steps.max() * 1e3:.4g} ms apart; "
        f"resampled at {rate_hz:.4g} Hz"
    )
    if steps.max() > GAP_STEPS * step:
        start = times[steps.argmax()] - times[0]
        warnings.append(f"a gap of {steps.max():.3g} s at {start:.3f} s is bridged smoothly")
    grid = np.linspace(0, duration, count + 1)
    return rate_hz, monotone_cubic(times - times[0], values, grid), warnings


def _repeated_rows(recording: Recording, times: Floats, values: Floats) -> NDArray[np.bool_]:
    """Mark rows that were logged twice; refuse any other time that fails to advance."""
    twice = (times[1:] == times[:-1]) & (values[1:] == values[:-1]).all(axis=1)
    stuck = (times[1:] <= times[:-1]) & ~twice
    if stuck.any() or twice.all():
        at = int(stuck.argmax()) + 1
        before, now = float(times[at - 1]), float(times[at])
        cause = f"time goes backward, from {before} to {now}"
        if now == before:
            cause = f"time stands still at {now}; give --rate to ignore the time stamps"
        raise cell_error(recording.source, recording.rows[at], recording.time_column, cause)
    return np.append(False, twice)


def regular_rate(times: Floats, stated_hz: float | None = None) -> float | None:
    """The simplest rate that explains every stamp up to rounding, if there is one."""
    elapsed = times - times[0]
    period = float(elapsed[-1]) / (len(times) - 1)
    rates = [stated_hz or 0.0]
    for digits in range(3):
        rates += [round(1 / period, digits), 1 / (round(period, digits + 2) or period)]
    rates += [1 / period, 1 / np.polyfit(np.arange(len(times)), elapsed, 1)[0]]
    for slack in (_stored_rounding(times), _stored_rounding(times) + _printed_rounding(times)):
        for rate in filter(None, rates):
            error = np.ptp(elapsed - np.arange(len(times)) / rate)
            if error <= min(slack, period / 2):
                return float(rate)
    return None


def _stored_rounding(times: Floats) -> float:
    """Seconds of error from binary storage. LeRobot keeps time from the start as float32."""
    single = float(times[-1] - times[0]) * 2.0**-22
    return single + 2 * float(np.spacing(np.abs(times).max()))


def _printed_rounding(times: Floats) -> float:
    """Seconds of error from printing few digits; 0 if that is enough to hide a lost row."""
    period = float(times[-1] - times[0]) / (len(times) - 1)
    # With a fixed count of significant digits the last stamps are the coarsest.
    last = times[-20:]
    for digits in range(10):
        if np.abs(last - last.round(digits)).max() <= 2 * np.spacing(np.abs(last).max()):
            return 10.0**-digits if 10.0**-digits < 0.4 * period else 0.0
    return 0.0


def monotone_cubic(times: Floats, values: Floats, at: Floats) -> Floats:
    """Fritsch and Butland's interpolation: smooth, and always between the two nearest samples."""
    steps = np.diff(times)[:, None]
    secants = np.diff(values, axis=0) / steps
    left, right = secants[:-1], secants[1:]
    share = (2 * steps[1:] + steps[:-1]) / (3 * (steps[1:] + steps[:-1]))
    slopes = np.vstack([secants[:1], np.zeros_like(left), secants[-1:]])
    mean = share * right + (1 - share) * left
    np.divide(left * right, mean, out=slopes[1:-1], where=left * right > 0)

    i = np.clip(np.searchsorted(times, at, side="right") - 1, 0, len(steps) - 1)
    u = (at - times[i])[:, None] / steps[i]
    bend = steps[i] * u * (1 - u) * ((1 - u) * slopes[i] - u * slopes[i + 1])
    start, end = values[i], values[i + 1]
    result: Floats = start + (end - start) * u * u * (3 - 2 * u) + bend
    return np.clip(result, np.minimum(start, end), np.maximum(start, end))
