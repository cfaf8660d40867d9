"""Checks on a policy before it is run: its sensitivity to the state, and its calibration."""
