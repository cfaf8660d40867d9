"""The inner loops, in the subset that `compiler.floats` compiles. They check no index."""
