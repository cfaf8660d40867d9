"""The governor: integer code that allocates nothing, the same interpreted and compiled.

Start at `governor.py`. Each tick runs receive, admit, heat, watch, interpolate, aim, limit,
barrier, smooth and report. `states.py` is the state machine and `limit.py` is the guarantee.
`contact.py` and `unload.py` look after a joint that something blocks, and `obstacles.py` the shapes
that the host sends.

The code keeps to what both `protocol.compiler` and MicroPython's viper turn into 32-bit machine
arithmetic: every stored word lies in 0..2^30, every intermediate fits 32 signed bits, every divisor
is positive, there is no `min`, `max` or `abs`, and what a call returns is cast with `int`.
`firmware/loops.py` has to know how often each loop can turn.
"""
