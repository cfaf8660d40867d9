"""Faults on purpose: their kinds, and the wrappers that inject them."""
