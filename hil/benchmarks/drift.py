"""How soon a late shift is found, how often a clean stream raises an alarm, and what it costs.

Episodes are drawn from normal distributions. Both bets are settled on the same guesses.
"""

import math
from collections.abc import Callable

import numpy as np

from tickguard.app_processor.monitors.alarms import FALSE_ALARM, log_threshold
from tickguard.app_processor.monitors.arrays import Taps
from tickguard.app_processor.monitors.classifier import RecencyClassifier
from tickguard.app_processor.monitors.martingales import BETS
from tickguard.app_processor.monitors.offline import scan
from tickguard.hil.benchmarks.drift_latency import added_latency
from tickguard.hil.benchmarks.result import Result
from tickguard.protocol.arrays import Floats

CLEAN = 1000  # episodes before the shift
MAX_DELAY = 5000  # episodes after it; a longer delay counts as this
VALUES = 8  # of an episode
SHIFTS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda episodes: episodes + np.array([1.0, -1.0, 0, 0, 0, 0, 0, 0]),
    "spread": lambda episodes: episodes * 1.5,
}
BOUNDS = (0.01, 0.1)
SHORT_REFERENCE, SHORT_STREAM = 30, 120  # episodes: the reference has to be renewed


def measure(quick: bool) -> Result:
    rng = np.random.default_rng(0)
    trials = 50 if quick else 200
    late = {name: delays(shift, CLEAN, trials, rng) for name, shift in SHIFTS.items()}
    early = {name: delays(shift, 0, trials, rng) for name, shift in SHIFTS.items()}
    long_streams = clean_peaks(1000, 300 if quick else CLEAN, rng)
    whole = [whole_set_peak(*mixed_taps(rng), seed) for seed in range(50 if quick else 1000)]
    return Result(
        ours=float(np.mean([found["restart"] for found in late.values()])),
        peer=float(np.mean([found["paper"] for found in late.values()])),
        unit=f"episodes to an alarm, after {CLEAN:,} clean ones",
        peer_name="the paper's bet",
        details={
            "trials_a_shift": trials,
            "late_shift": late,
            "shift_at_once": early,
            "false_alarms_one_tap": false_alarms(long_streams),
            "false_alarms_three_taps_renewed": false_alarms(np.array(whole)),
            "chunk_latency": added_latency(rounds=2 if quick else 36),
        },
    )


def delays(
    shift: Callable[[Floats], Floats], clean: int, trials: int, rng: np.random.Generator
) -> dict[str, float]:
    """Mean episodes from the shift to each bet's alarm, false alarms left out."""
    classifier = RecencyClassifier((trials, VALUES))
    bets = [bet((trials,)) for bet in BETS.values()]
    found = np.full((len(bets), trials), np.inf)
    for episode in range(1 - clean, MAX_DELAY + 1):
        reference, recent = rng.normal(size=(2, trials, VALUES))
        guesses = classifier.guess_and_learn(reference, shift(recent) if episode > 0 else recent)
        levels = np.array([bet.update(guesses) for bet in bets])
        found = np.minimum(
            found, np.where(levels >= log_threshold(1, FALSE_ALARM), episode, np.inf)
        )
        if np.isfinite(found).all():
            break
    return {
        name: round(float(np.minimum(row[row > 0], MAX_DELAY).mean()), 1)
        for name, row in zip(BETS, found, strict=True)
    }


def clean_peaks(streams: int, episodes: int, rng: np.random.Generator) -> Floats:
    """The highest that one tap's default martingale gets, in each clean stream."""
    classifier, bet = RecencyClassifier((streams, 3)), BETS["restart"]((streams,))
    peaks = np.zeros(streams)
    for _ in range(episodes):
        peaks = np.maximum(
            peaks, bet.update(classifier.guess_and_learn(*rng.normal(size=(2, streams, 3))))
        )
    return np.exp(peaks)


def mixed_taps(rng: np.random.Generator) -> tuple[Taps, Taps]:
    """A clean reference and stream, of taps that are wide, heavy-tailed and mostly zero."""
    count = SHORT_REFERENCE + SHORT_STREAM
    taps = {
        "wide": rng.normal(size=(count, 200)),
        "heavy": rng.standard_cauchy(size=(count, 4)),
        "rare": rng.poisson(0.3, size=(count, 2)),
    }
    reference = {tap: rows[:SHORT_REFERENCE] for tap, rows in taps.items()}
    return reference, {tap: rows[SHORT_REFERENCE:] for tap, rows in taps.items()}


def whole_set_peak(reference: Taps, stream: Taps, seed: int, method: str = "restart") -> float:
    """The highest of any martingale over the number of taps: an alarm needs 1 / bound."""
    paths = scan(reference, stream, method=method, seed=seed).log10_martingales
    return math.pow(10, max(map(max, paths.values()))) / len(paths)


def false_alarms(peaks: Floats) -> dict[str, int]:
    counts = {f"at_a_bound_of_{bound:g}": int((peaks >= 1 / bound).sum()) for bound in BOUNDS}
    return {"streams": len(peaks)} | counts
