"""Policies: whatever turns an observation into a chunk of joint positions."""

from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.function import FunctionPolicy
from tickguard.app_processor.policies.loading import load_policy

__all__ = ["FunctionPolicy", "Observation", "Policy", "load_policy"]
