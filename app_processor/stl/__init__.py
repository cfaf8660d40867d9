"""Signal temporal logic over a run's ticks, and the governor's promise written in it."""
