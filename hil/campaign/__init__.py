"""Fault campaigns: seeded trials of a governor, judged from outside it.

A trial is drawn (`draw`) or read (`scenario`), run (`trial`) and judged (`verdict`) from its
`capture`. `runner` does that many times into a `folder`, and `summary` says what came of it.
Nothing that judges imports the governor: its rules are those of docs/protocol.md.
"""
