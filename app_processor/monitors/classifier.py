"""A small classifier that learns online which of two episodes is the recent one.

It gives each episode a score by one rule, and takes the higher for the recent one. The rule rests
on earlier pairs, and on this pair only through sums over both. So the order in which the two are
shown cannot matter, and if they are exchangeable the guess is a fair coin.
"""

import numpy as np

from tickguard.protocol.arrays import Floats

MEMORIES = np.array([0.85, 0.96, 0.993])  # what a pair still counts after one more
MOST_WHITENED = 64  # values in a tap; wider ones are judged value by value
WHITEN_EVERY = 16  # pairs
SOFTNESS = 2.0  # standard deviations, beyond which a value counts ever less
NOVELTY = 1.0  # the weight, before any learning, on lying far from the reference
TINY = 1e-300


class RecencyClassifier:
    """A linear rule over each value's offset and distance from the reference's mean.

    Offsets show a change of mean, and distances one of spread. Episodes are [..., values]; leading
    axes are independent streams. Every attribute is an array, and together they are its state.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        *streams, width = shape
        whitened = width if 1 < width <= MOST_WHITENED else 0
        features = 2 * (width + 1) * (2 if whitened else 1)
        self.pairs = np.zeros(())
        self.centre = np.zeros(shape)
        self.squares = np.zeros(shape)
        self.products = np.zeros((*streams, whitened, whitened))
        self.whitener = self.products + np.eye(whitened)
        # Fading sums of each feature's difference, recent less reference, and of its square.
        self.lead = np.zeros((len(MEMORIES), *streams, features))
        self.noise = np.zeros_like(self.lead)

    def play(self, reference: Floats, recent: Floats) -> Floats:
        """Guess, and only then learn. Return 1 for right, -1 for wrong and 0 for no guess."""
        if not self.pairs:
            self.centre = (reference + recent) / 2
        offsets = np.stack([reference, recent]) - self.centre
        self.pairs += 1
        self.squares += (offsets**2).sum(axis=0)
        scale = np.sqrt(self.squares / (2 * self.pairs)) + TINY
        standard = SOFTNESS * np.arcsinh(offsets / scale / SOFTNESS)
        old, new = self._features(standard)
        difference = new - old
        guess = np.sign((self._weights() * difference).sum(axis=-1))

        memory = MEMORIES.reshape(-1, *[1] * difference.ndim)
        self.lead = memory * self.lead + difference
        self.noise = memory**2 * self.noise + difference**2
        self.centre = self.centre + offsets[0] / self.pairs
        self._learn_correlations(standard[0])
        return np.asarray(guess)

    def _features(self, standard: Floats) -> Floats:
        views = [standard]
        if self.whitener.size:
            views.append((standard[..., None, :] @ self.whitener)[..., 0, :])
        parts = [part for view in views for part in (view, np.abs(view))]
        pooled = [part.sum(axis=-1, keepdims=True) for part in parts]
        return np.concatenate(parts + pooled, axis=-1)

    def _weights(self) -> Floats:
        """Each feature's lead in standard errors, shrunk to nothing unless it stands out."""
        errors = np.sqrt(self.noise) + TINY
        lead = self.lead / errors
        belief = 1 / (1 + lead.shape[-1] * np.exp(-(lead**2) / 2))
        weights = (lead * belief).sum(axis=0)
        weights[..., -1] += NOVELTY
        return np.asarray(weights * (errors[1] > TINY) / np.maximum(errors[1], 1e-6))

    def _learn_correlations(self, standard: Floats) -> None:
        """Values that move together hide a change across them, until they are whitened."""
        if not (width := self.whitener.shape[-1]):
            return
        self.products += standard[..., :, None] * standard[..., None, :]
        pairs = int(self.pairs)
        if pairs % (WHITEN_EVERY * (1 + pairs // 256)) == 0:
            sizes, axes = np.linalg.eigh(self.products / pairs)
            sizes = np.abs(sizes) + 0.1 * width / pairs + 1e-3
            self.whitener = (axes / np.sqrt(sizes)[..., None, :]) @ np.swapaxes(axes, -1, -2)
