"""Recorded motion: CSV logs and LeRobot datasets, read onto a uniform grid."""

from tickguard.app_processor.datasets.motion import Motion, read_motion

__all__ = ["Motion", "read_motion"]
