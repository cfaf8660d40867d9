"""Every algorithm on the pillar task: which keep both routes, and which average them.

`python -m tickguard.hil.benchmarks.algorithms PLOT.html` also draws the result.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.training.data import Examples
from tickguard.app_processor.training.recipe import Recipe, nest, parse_settings
from tickguard.hil.benchmarks import pillar
from tickguard.hil.benchmarks.result import Result
from tickguard.hil.benchmarks.training import train_and_load
from tickguard.hil.pillar import expert as pillar_expert
from tickguard.hil.pillar.task import ROBOT, Verdict, start_pose
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.envelope import load_profile

BC, VAE = "algorithm=bc", "algorithm=bc latent.posterior=gaussian"
DIFFUSION, EPSILON = "algorithm=diffusion", "algorithm=diffusion diffusion.prediction=epsilon"
VELOCITY = "flow.prediction=velocity"
# Each is what `--set` would be given.
VARIANTS = {
    "regression": BC,
    "mixture": f"{BC} bc.head=mixture",
    "tokens": f"{BC} bc.head=tokens",
    "energy": f"{BC} bc.head=energy",
    "DDIM, sample": DIFFUSION,
    "DDIM, epsilon": EPSILON,
    "DDIM, velocity": f"{DIFFUSION} diffusion.prediction=velocity",
    "DDPM, epsilon, linear": (
        f"{EPSILON} diffusion.sampler=ddpm diffusion.schedule=linear diffusion.steps=25"
    ),
    "flow, Euler": "algorithm=flow",
    "flow, Heun, logit-normal": "flow.solver=heun flow.steps=5 flow.times=logit-normal",
    "flow, RK4, beta, sigma": (
        f"{VELOCITY} flow.solver=rk4 flow.steps=4 flow.times=beta flow.sigma=0.01"
    ),
    "flow, reversed": f"{VELOCITY} flow.reverse=true",
    "DDIM, U-Net": f"{DIFFUSION} network=unet width=64",
    "flow, DiT": "network=dit width=64",
    "VAE, Gaussian prior": VAE,
    "VAE, transformer prior": f"{VAE} latent.prior=transformer",
    "VAE, Vamp prior": f"{VAE} latent.prior=vamp",
    "VAE, DiT flow prior": f"{VAE} latent.prior=dit-flow",
    "MMD, Gaussian prior": f"{BC} latent.posterior=mmd",
    "MMD, DiT diffusion prior": f"{BC} latent.posterior=mmd latent.prior=dit-diffusion",
    "VQ, learned codes": f"{BC} latent.posterior=vq",
    "VQ, uniform codes": f"{BC} latent.posterior=vq latent.prior=uniform-codebook",
    "flow, VAE, prior mixing": "latent.posterior=gaussian latent.mixing=0.25",
    "DDIM, VAE, Vamp prior": f"{DIFFUSION} latent.posterior=gaussian latent.prior=vamp",
}
QUICK = ("regression", "flow, Euler")
COMMON = "width=96 depth=2 modes=6 learning_rate=0.006 validation=0"
EXAMPLES, STEPS = 30_000, 1200
CHUNKS, EPISODES = 100, 3
SECONDS = 3.0  # time to reach the goal once
SIDE = 0.4  # lateral offset that counts as a route; the script's first chunks all exceed it


@dataclass(frozen=True)
class Trial:
    offsets: Floats
    """[chunks, rows]: how far across first chunks go; see `pillar_expert.lateral_offset`."""
    verdicts: list[Verdict]

    def figures(self) -> dict[str, Any]:
        ends, totals = self.offsets[:, -1], pillar.summary(self.verdicts)
        sides = {"inner": ends < -SIDE, "between": np.abs(ends) <= SIDE, "outer": ends > SIDE}
        return {
            "first_chunks_percent": {name: round(100 * x.mean(), 1) for name, x in sides.items()},
            **{key: totals[key] for key in ("successes", "inner", "outer", "contacts")},
        }


def recipe_of(name: str, *more: str) -> Recipe:
    words = [*COMMON.split(), *VARIANTS[name].split(), *more]
    return Recipe.model_validate(nest(parse_settings(words)))


def first_chunk_offsets(policy: Policy, starts: Floats) -> Floats:
    """The lateral offsets of one chunk from rest at each of `starts`."""
    policy.reset(0)
    return np.array(
        [pillar_expert.lateral_offset(policy.predict(Observation(state=x[None]))) for x in starts]
    )


def trial(recipe: Recipe, examples: Examples, episodes: int) -> Trial:
    """Train a policy, sample its first chunks, and run it through the governor."""
    profile = examples.profile
    policy, _ = train_and_load(examples, recipe)
    starts = np.array([start_pose(profile, seed) for seed in range(CHUNKS)])
    envelope = pillar.bare_envelope()
    verdicts = [
        pillar.episode(policy, envelope, seed, seconds=SECONDS, massless=True)
        for seed in range(episodes)
    ]
    return Trial(first_chunk_offsets(policy, starts), verdicts)


def trials(quick: bool) -> dict[str, Trial]:
    examples = pillar_expert.demonstrations(load_profile(ROBOT), EXAMPLES, np.random.default_rng(0))
    return {
        name: trial(recipe_of(name, f"steps={STEPS}"), examples, EPISODES)
        for name in (QUICK if quick else VARIANTS)
    }


def measure(quick: bool) -> Result:
    table = {name: each.figures() for name, each in trials(quick).items()}
    between = {name: row["first_chunks_percent"]["between"] for name, row in table.items()}
    return Result(
        ours=between["flow, Euler"],
        peer=between["regression"],
        unit="% of first chunks that take neither route",
        peer_name="regression",
        details={"episodes": EPISODES, **table},
    )


if __name__ == "__main__":
    from tickguard.hil.benchmarks.algorithms_plot import draw

    results = trials(quick=False)
    page = draw({name: result.offsets for name, result in results.items()}, SIDE)
    Path(sys.argv[1]).write_text(page, "utf-8")
    for variant, result in results.items():
        print(f"{variant}: {result.figures()}")
