"""Down a corridor that forks, against pedestrians who never give way. It needs `pyrvo`."""

from pathlib import Path

import numpy as np
import pyrvo

import tickguard

FOLDER = Path(__file__).with_name("tubes") / "corridor"
GOAL, SECONDS, HALF_WIDTH, RADIUS = np.array([2.0, 3.5]), 14, 1.75, 0.3
STARTS = [(4.0, 6.5), (5.0, -8.0), (2.5, -5.0), (5.0, 9.5), (6.0, -11.0), (6.5, 11.0)]

# ORCA steers them out of the two branches and down the stem. They are seen from 3 s before.
times = np.arange(-3, SECONDS + 1, 0.2)
crowd = pyrvo.RVOSimulator(0.2, 4.0, 6, 2.0, 1.0, RADIUS + 0.05, 1.5)
agents = [crowd.add_agent(start) for start in STARTS]
tracks = np.empty((len(agents), 2, len(times)))
for tick in range(len(times)):
    for agent, lane in zip(agents, (0.2, -0.9, 0.0, 0.9, -0.3, 0.4), strict=True):
        place = tracks[agent, :, tick] = np.array(crowd.get_agent_position(agent).to_tuple())
        in_stem = np.hypot(*place) < 1.5 or place[0] < 0
        direction = (place[0] - 3, lane) - place if in_stem else -place
        crowd.set_agent_pref_velocity(agent, tuple(direction / np.linalg.norm(direction)))
    crowd.do_step()


def pedestrians(at: np.ndarray) -> np.ndarray:
    """[pedestrians, times, 2]."""
    return np.array([[np.interp(at, times, axis) for axis in one] for one in tracks]).swapaxes(1, 2)


def walls(points: np.ndarray) -> np.ndarray:
    """Metres to the nearest wall. The branches leave at 60 degrees to each side."""
    x, y = points[..., 0], np.abs(points[..., 1])
    across = x * np.sin(np.pi / 3) - y / 2
    return HALF_WIDTH + np.minimum(np.maximum(-y, across), -across)


cart = tickguard.load_profile(FOLDER / "robot.toml")
planner = tickguard.Planner(
    cart,
    GOAL,
    walls=walls,
    agents=lambda seen: pedestrians(seen.time + 0.4 * np.arange(-7, 1)),
    forecaster=tickguard.Forecaster(FOLDER),
    agent_radius_m=RADIUS + 0.05,
    rollouts=128,
    step_s=0.15,
    risk=0.02,
)
run = tickguard.run(cart, planner, seconds=SECONDS, virtual_time=True)

ticks = run.ticks()
seconds = (ticks.tick - run.summary["start_tick"]) / 1000
gaps = np.linalg.norm(pedestrians(seconds) - ticks.command, axis=2) - 2 * RADIUS
print(f"It ended {np.linalg.norm(ticks.command[-1] - GOAL):.2f} m from the goal.")
print(f"It kept {gaps.min():.2f} m from the pedestrians.")
print(f"Open {run.folder / 'report.html'}")
