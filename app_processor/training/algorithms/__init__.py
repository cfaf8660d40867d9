"""Algorithms: what a network is asked to predict, and how its answers become a chunk."""

from collections.abc import Callable

from tickguard.app_processor.training.algorithms.base import Algorithm, look_up
from tickguard.app_processor.training.algorithms.cloning import Mixture, Regression
from tickguard.app_processor.training.algorithms.diffusion import Diffusion
from tickguard.app_processor.training.algorithms.energy import Energy
from tickguard.app_processor.training.algorithms.flow import FlowMatching
from tickguard.app_processor.training.algorithms.modes import ModeDiffusion
from tickguard.app_processor.training.algorithms.tokens import Tokens
from tickguard.app_processor.training.algorithms.variational import Variational
from tickguard.app_processor.training.networks.base import Shape
from tickguard.app_processor.training.recipe import CloningKeys, Recipe
from tickguard.protocol.errors import InputError

HEADS: dict[str, Callable[[Shape, CloningKeys], Algorithm]] = {
    "regression": lambda shape, keys: Regression(shape),
    "mixture": lambda shape, keys: Mixture(shape, keys.components),
    "tokens": lambda shape, keys: Tokens(shape, keys.tokens, keys.bins),
    "energy": lambda shape, keys: Energy(shape, keys.candidates),
}
# An algorithm's own keys are in the recipe's table of the same name.
ALGORITHMS: dict[str, Callable[[Shape, Recipe], Algorithm]] = {
    "bc": lambda shape, recipe: look_up(HEADS, "bc: head", recipe.bc.head)(shape, recipe.bc),
    "diffusion": lambda shape, recipe: Diffusion(shape, recipe.diffusion),
    "flow": lambda shape, recipe: FlowMatching(shape, recipe.flow),
    "tubes": lambda shape, recipe: ModeDiffusion(shape, recipe.tubes, recipe.steps),
}


def build_algorithm(shape: Shape, recipe: Recipe) -> Algorithm:
    build, default = look_up(ALGORITHMS, "algorithm", recipe.algorithm), Recipe()
    for name in ALGORITHMS:
        if name != recipe.algorithm and getattr(recipe, name, None) != getattr(default, name, None):
            raise InputError(f"{name}: these keys have no effect on algorithm '{recipe.algorithm}'")
    algorithm = build(shape, recipe)
    return Variational(algorithm, recipe.latent) if recipe.latent.posterior else algorithm
