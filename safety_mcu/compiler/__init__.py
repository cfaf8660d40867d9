"""The governor's Python, compiled to machine code. C is only a step on the way, and is not kept."""
