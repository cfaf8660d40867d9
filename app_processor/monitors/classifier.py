"""A small classifier that learns online which of two episodes is the recent one.

It scores both episodes by one rule, and guesses that the higher is the recent one. The rule depends
on earlier pairs, and on this pair only through sums over both. So the order in which the two are
shown cannot matter, and if they are exchangeable the guess is a fair coin.
"""

import numpy as np

from tickguard.protocol.arrays import Floats

DECAYS = np.array([0.85, 0.96, 0.993])  # a pair's weight decays by these factors with each new pair
MAX_WHITENED = 64  # values in a tap; a wider tap is not whitened
WHITEN_EVERY = 16  # pairs
SOFTNESS = 2.0  # standard deviations, beyond which values are compressed to limit outliers
NOVELTY = 1.0  # the prior weight on an episode's distance from the reference's mean
TINY = 1e-300


class RecencyClassifier:
    """A linear rule over each value's offset and distance from the reference's mean.

    Offsets show a change of mean, and distances one of spread. Episodes are [..., values]; leading
    axes are independent streams. Every attribute is an array, which `state.py` stores by its name.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        *streams, width = shape
        whitened = width if 1 < width <= MAX_WHITENED else 0
        features = 2 * (width + 1) * (2 if whitened else 1)
        self.pairs = np.zeros(())
        self.centre = np.zeros(shape)
        self.squares = np.zeros(shape)
        self.products = np.zeros((*streams, whitened, whitened))
        self.whitener = self.products + np.eye(whitened)
        # Decaying sums of each feature's difference, recent less reference, and of its square.
        self.lead = np.zeros((len(DECAYS), *streams, features))
        self.noise = np.zeros_like(self.lead)

    def guess_and_learn(self, reference: Floats, recent: Floats) -> Floats:
        """Guess first, then learn. Return 1 for a right guess, -1 for a wrong one, 0 for a tie."""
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

        decay = DECAYS.reshape(-1, *[1] * difference.ndim)
        self.lead = decay * self.lead + difference
        self.noise = decay**2 * self.noise + difference**2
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
        """Each feature's z-score, shrunk toward 0 unless it is significant among so many."""
        errors = np.sqrt(self.noise) + TINY
        lead = self.lead / errors
        significance = 1 / (1 + lead.shape[-1] * np.exp(-(lead**2) / 2))
        weights = (lead * significance).sum(axis=0)
        weights[..., -1] += NOVELTY
        return np.asarray(weights * (errors[1] > TINY) / np.maximum(errors[1], 1e-6))

    def _learn_correlations(self, standard: Floats) -> None:
        """Update the whitening, which exposes a change in how correlated values relate."""
        if not (width := self.whitener.shape[-1]):
            return
        self.products += standard[..., :, None] * standard[..., None, :]
        pairs = int(self.pairs)
        if pairs % (WHITEN_EVERY * (1 + pairs // 256)) == 0:
            sizes, axes = np.linalg.eigh(self.products / pairs)
            sizes = np.abs(sizes) + 0.1 * width / pairs + 1e-3
            self.whitener = (axes / np.sqrt(sizes)[..., None, :]) @ np.swapaxes(axes, -1, -2)
