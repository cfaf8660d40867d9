"""Drawing the poses that episodes start from."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.evaluation.plan import generator
from tickguard.app_processor.motion.margins import margins_at
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, describe_error
from tickguard.protocol.robot.envelope import Envelope
from tickguard.protocol.robot.poses import read_pose, read_positions

SPREAD = 0.015  # of a joint's range: about 3 degrees
ROOM_MM = 10.0  # from each barrier
TRIES = 300

Start = ArrayLike | Callable[[np.random.Generator], ArrayLike] | None


class Starts:
    """A round's start lies within `spread` of its centre, within the limits, and clear of barriers.

    The centre is home, a pose, one of a list, or what a function draws. `allows` may refuse a
    centre with its start too.
    """

    def __init__(
        self,
        envelope: Envelope,
        seed: int,
        start: Start,
        spread: ArrayLike | None,
        usual_spread: float = SPREAD,
        allows: Callable[[Floats, Floats], bool] = lambda *_: True,
    ) -> None:
        self._envelope, self._seed, self._allows = envelope, seed, allows
        profile = envelope.profile
        self._function = start if callable(start) else None
        self._centres = [profile.home]
        if not (start is None or callable(start)):
            rows = np.asarray(start, object)
            listed = rows.size and rows.ndim and np.ndim(rows[0])
            poses = rows.tolist() if listed else [rows.tolist()]
            self._centres = [read_pose(profile, "--start", pose) for pose in poses]
        if spread is None:
            spread = 0.0 if self._function or len(self._centres) > 1 else usual_spread
        shares = np.asarray(spread, object).ravel().tolist()
        shares *= len(profile.joints) if len(shares) == 1 else 1
        self.spread = read_positions(profile, "--spread", shares)
        if not ((self.spread >= 0) & (self.spread <= 1)).all():
            raise InputError("--spread: it is a share of each joint's range, 0 to 1")

    def draw(self, number: int) -> tuple[Floats, Floats]:
        """The centre and the start of a round."""
        profile, rng = self._envelope.profile, generator(self._seed, "start", number)
        for _ in range(TRIES):
            centre = self._envelope.clamp(self._centre(number, rng))
            reach = self.spread * (profile.upper - profile.lower)
            low, high = self._envelope.clamp(centre + np.array([[-1], [1]]) * reach)
            start = rng.uniform(low, high)
            if not (trouble := self._trouble(centre, start)):
                return centre, start
        raise InputError(f"--start: none of {TRIES} draws will do, as {trouble}; move it")

    def _centre(self, number: int, rng: np.random.Generator) -> Floats:
        if self._function is None:  # all of a list before any comes again, in a drawn order
            cycle, place = divmod(number - 1, len(self._centres))
            order = generator(self._seed, "cycle", cycle).permutation(len(self._centres))
            return self._centres[int(order[place])]
        try:
            pose = self._function(rng)
        except Exception as error:
            raise InputError(f"--start: {describe_error(error)}") from error
        return read_positions(self._envelope.profile, "--start", pose)

    def _trouble(self, centre: Floats, start: Floats) -> str:
        """Where the centre is near a barrier, a start may be as near. So too as the arm droops."""
        poses, table = np.array([centre, start]), self._envelope.barriers
        for pair in (poses, poses + table.droop.at(poses)) if table else ():
            about, there = (margins_at(self._envelope, pose) for pose in pair)
            for name, nearest in there.items():
                least = np.clip(about[name]["margin_mm"], 0 if pair is poses else -np.inf, ROOM_MM)
                if nearest["margin_mm"] < least:
                    return f"'{nearest['point']}' is too near '{nearest.get('other', name)}'"
        return "" if self._allows(centre, start) else "the scene has ended there, or on the way"
