"""A plain training loop, for the parts that are fitted in a few minutes without a checkpoint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from tickguard.protocol.errors import TickguardError

LEARNING_RATE = 6e-3
WARM_UP_SHARE = 0.05

Progress = Callable[[int, float], None]
"""Called with the number of steps done and the last loss."""


def optimize(
    model: nn.Module,
    batch_loss: Callable[[], Tensor],
    steps: int,
    progress: Progress | None,
    rate_scale: float = 1.0,
) -> None:
    """Minimise `batch_loss` by AdamW, with a linear warm-up and decay of the learning rate."""
    weights = list(model.train().parameters())
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        loss = batch_loss()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        if not torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True).isfinite():
            raise TickguardError(f"training diverged at step {step + 1}")
        share = min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share * rate_scale
        optimizer.step()
        if progress is not None:
            progress(step + 1, loss.item())
    model.eval()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch repeatable within the block, and restore its generator and threads afterwards.

    It uses one thread, since the number of threads changes the order of floating-point sums.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
