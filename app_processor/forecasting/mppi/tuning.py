"""The planner's settings. docs/tubes.md describes each."""

from pydantic import Field

from tickguard.protocol.config.tables import Table


class Tuning(Table):
    """The unit of cost is one step spent at one second's travel from the goal."""

    rollouts: int = Field(default=256, ge=2, le=16_384)
    horizon: int = Field(default=16, ge=2, le=128)
    step_s: float = Field(default=0.1, ge=0.01, le=1)
    speed: float = Field(default=0.5, gt=0, le=1)
    """A share of the joints' velocity limits."""
    temperature: float = Field(default=0.3, ge=1e-3, le=1e3)
    exploration: float = Field(default=0.4, gt=0, le=10)
    """The deviation of the sampled velocities, as a share of the speed."""
    tube_gain: float = Field(default=0.5, ge=0, le=100)
    """In 1/s. A route's tube times this is a further deviation, independent of `exploration`."""
    lookahead_s: float = Field(default=1.0, gt=0, le=60)
    beeline: bool = True
    """Whether one of the rollouts heads straight for the subgoal."""
    clearance_m: float = Field(default=0.05, ge=1e-3, le=10)
    wall_weight: float = Field(default=10.0, ge=0, le=1e6)
    risk: float = Field(default=0.05, ge=1e-4, lt=1)
    """The budget for the chance of a collision at one step."""
    risk_weight: float = Field(default=1.0, ge=0, le=1e6)
    risk_fade_s: float = Field(default=0.25, ge=0.01, le=1e6)
    """How far ahead the cost of a risk has fallen to 1/e."""
