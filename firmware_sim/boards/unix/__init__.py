"""The firmware for an STM32, on MicroPython's unix port with a stand-in for `machine`."""
