"""A Panda and a simulated hand reach for the same spot. The arm waits until the hand has left.

The planner keeps clear of the hand's tubes, and the governor has the same tubes as a live obstacle.
"""

from pathlib import Path

import numpy as np

import tickguard

FOLDER = Path(__file__).with_name("tubes") / "hand"
REST, TARGET, RADIUS = np.array([1.1, 0.0, 0.3]), np.array([0.45, 0.25, 0.3]), 0.08  # m

panda, forecaster = tickguard.load_profile("panda"), tickguard.Forecaster(FOLDER)
goal = np.array([0.5, 0.0, 0.0, -2.3, 0.0, 2.3, 0.785])


def hand(times: np.ndarray) -> np.ndarray:
    """It sets off just before the arm does, takes 1.5 s each way, and stays for 2 s."""
    out, back = (np.clip((times - start) / 1.5, 0, 1) for start in (-0.4, 3.1))
    share = sum(s * x**3 * (10 - 15 * x + 6 * x**2) for s, x in ((1, out), (-1, back)))
    return REST + share[:, None] * (TARGET - REST)


def history(time: float) -> np.ndarray:
    return hand(time + 0.15 * np.arange(-5, 1))[None]


def obstacles(time: float) -> list[tickguard.Obstacle]:
    seen = history(time)
    return forecaster.forecast(seen).obstacles(seen[:, -1], RADIUS, seconds=0.8)


planner = tickguard.Planner(
    panda,
    goal,
    agents=lambda seen: history(seen.time),
    forecaster=forecaster,
    agent_radius_m=RADIUS + 0.03,
    rollouts=128,
    speed=0.25,
)
run = tickguard.run(panda, planner, obstacles=obstacles, seconds=7, virtual_time=True)

ticks = run.ticks()
seconds = (ticks.tick - run.summary["start_tick"]) / 1000
radii = [point.radius + RADIUS for point in panda.points]
gaps = np.linalg.norm(planner.points(ticks.command) - hand(seconds)[:, None], axis=2) - radii
print(f"It ended {np.abs(ticks.command[-1] - goal).max():.2f} rad from the goal.")
print(f"It kept {gaps.min():.2f} m from the hand.")
print(f"Open {run.folder / 'report.html'}")
