"""Whether a classifier is right as often as it says, and the temperature that mends it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from tickguard.app_processor.report.figures import figure, line
from tickguard.app_processor.report.pages import write_page
from tickguard.protocol.arrays import Floats, Ints
from tickguard.protocol.errors import InputError

BINS = 15
TEMPERATURES = (0.01, 100.0)
LEAST_EXAMPLES = 20


@dataclass(frozen=True)
class Reliability:
    """The bins of confidence that are not empty."""

    counts: Ints
    confidence: Floats
    accuracy: Floats

    @classmethod
    def of(cls, logits: Floats, labels: Ints) -> "Reliability":
        sure = np.exp(log_softmax(logits, axis=-1).max(axis=-1)).ravel()
        right = (logits.argmax(axis=-1) == labels).ravel()
        _, bins, counts = np.unique(np.ceil(sure * BINS), return_inverse=True, return_counts=True)
        return cls(counts, np.bincount(bins, sure) / counts, np.bincount(bins, right) / counts)

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(np.abs(self.accuracy - self.confidence), weights=self.counts))


@dataclass(frozen=True)
class Calibration:
    examples: int
    temperature: float
    """What to divide the logits by."""
    before: Reliability
    after: Reliability
    """Each half of the examples at the temperature of the other, so none judges its own fit."""

    def facts(self) -> dict[str, float]:
        before = self.before
        return {
            "examples": self.examples,
            "accuracy": float(np.average(before.accuracy, weights=before.counts)),
            "confidence": float(np.average(before.confidence, weights=before.counts)),
            "error": before.error,
            "max_error": float(np.abs(before.accuracy - before.confidence).max()),
            "temperature": self.temperature,
            "error_at_temperature": self.after.error,
        }

    def plot(self, path: Path, ours: bool) -> None:
        traces = [line("calibrated", "grey", [0, 1], [0, 1], line={"dash": "dash"}, mode="lines")]
        for name, hue, bins in (
            ("as it is", "blue", self.before),
            (f"at temperature {self.temperature:.3g}", "orange", self.after),
        ):
            more = {"mode": "lines+markers", "text": [f"{n:,} choices" for n in bins.counts]}
            label = f"{name}: error {bins.error:.1%}"
            traces.append(line(label, hue, bins.confidence, bins.accuracy, **more))
        x, y = ({"title": title, "range": [0, 1.02]} for title in ("confidence", "share right"))
        plot = figure(traces, x, y, height=500, showlegend=True)
        write_page(path, "figures.html", ours, headline="Calibration", figures=[plot])


def calibrate(logits: Floats, labels: Ints) -> Calibration:
    """`logits` are [examples, ..., classes], in order of time. `labels` lack the last axis."""
    if len(labels) < LEAST_EXAMPLES:
        raise InputError(f"calibration: {len(labels)} held-out examples; it takes {LEAST_EXAMPLES}")
    early, late = slice(len(labels) // 2), slice(len(labels) // 2, None)
    crossed = [
        logits[judged] / _temperature(logits[fitted], labels[fitted])
        for judged, fitted in ((early, late), (late, early))
    ]
    before, after = (Reliability.of(x, labels) for x in (logits, np.concatenate(crossed)))
    return Calibration(len(labels), _temperature(logits, labels), before, after)


def _temperature(logits: Floats, labels: Ints) -> float:
    def loss(exponent: float) -> float:
        chances = log_softmax(logits / np.exp(exponent), axis=-1)
        return float(-np.take_along_axis(chances, labels[..., None], axis=-1).mean())

    low, high = np.log(TEMPERATURES)
    return float(np.exp(minimize_scalar(loss, bounds=(low, high), method="bounded").x))
