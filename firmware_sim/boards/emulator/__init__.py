"""An emulated Raspberry Pi Pico that runs real ARM MicroPython."""
