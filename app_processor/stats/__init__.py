"""Failure bounds, sequential tests and extreme-value fits. scipy is imported lazily."""
