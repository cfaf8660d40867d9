"""Benchmarks that drive the public API, which `hil` may not import."""
