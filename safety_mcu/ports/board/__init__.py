"""The governor on a MicroPython board."""
