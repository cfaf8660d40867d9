"""Cameras: frames for a policy, each with the governor tick at which it was captured."""

from tickguard.app_processor.cameras.base import (
    Camera,
    Cameras,
    DepthFeed,
    Feed,
    Frame,
    Moment,
    Scan,
    View,
)

__all__ = ["Camera", "Cameras", "DepthFeed", "Feed", "Frame", "Moment", "Scan", "View"]
