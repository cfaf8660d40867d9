"""`bench wide`. It drives the commands and the API, so it lies above the other benchmarks."""
