"""Simulated serial servos and their buses."""
