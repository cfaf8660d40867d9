"""Losses, and which algorithm each fits."""

from collections.abc import Callable

from torch import Tensor
from torch.nn import functional

from tickguard.app_processor.training.algorithms.base import Algorithm, look_up
from tickguard.app_processor.training.algorithms.cloning import joint_logs
from tickguard.app_processor.training.recipe import Recipe
from tickguard.protocol.errors import InputError

Loss = Callable[[Tensor, Tensor], Tensor]
"""From a prediction and its targets to a scalar."""

GRIPPER_SHARPNESS = 4.0  # logits per standard deviation of the position
GRIPPER_WEIGHT = 0.1


def likelihood(prediction: Tensor, actions: Tensor) -> Tensor:
    """A mixture's negative log-likelihood, per number of a chunk, up to a constant."""
    return -joint_logs(prediction, actions).logsumexp(dim=1).mean() / actions[0].numel()


def cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), classes.flatten())


def gripper_bce(prediction: Tensor, actions: Tensor) -> Tensor:
    """Binary cross-entropy on which side of its mean position a gripper is."""
    logits, classes = GRIPPER_SHARPNESS * prediction, (actions > 0).float()
    return GRIPPER_WEIGHT * functional.binary_cross_entropy_with_logits(logits, classes)


LOSSES: dict[str, Loss] = {
    "mse": functional.mse_loss,
    "l1": functional.l1_loss,
    "huber": functional.huber_loss,
    "likelihood": likelihood,
    "cross-entropy": cross_entropy,
    "contrastive": cross_entropy,
}


def choose_loss(algorithm: Algorithm, recipe: Recipe) -> Loss:
    """The recipe's loss, or an `InputError` if it does not fit what `algorithm` predicts."""
    name = recipe.loss or algorithm.losses[0]
    loss = look_up(LOSSES, "loss", name)
    subject = f"the {recipe.bc.head} head" if recipe.algorithm == "bc" else recipe.algorithm
    if name not in algorithm.losses:
        raise InputError(
            f"loss: '{name}' does not fit {subject}; choose from {', '.join(algorithm.losses)}"
        )
    if recipe.gripper_loss and not algorithm.predicts_in_action_space:
        advice = f"{recipe.algorithm}.prediction=sample" if algorithm.iterative else "regression"
        raise InputError(
            f"gripper_loss: '{recipe.gripper_loss}' classifies a predicted position, "
            f"which {subject} does not give here; use {advice}"
        )
    return loss
