"""Uncertainty tubes: a few hypotheses of a trajectory, each with a covariance at every step."""
