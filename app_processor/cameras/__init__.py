"""Cameras: frames for a policy, each with the governor tick at which it was captured."""

from tickguard.app_processor.cameras.base import Camera, Cameras, Feed, Frame, Moment, View

__all__ = ["Camera", "Cameras", "Feed", "Frame", "Moment", "View"]
