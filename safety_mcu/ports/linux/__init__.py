"""The governor as a process on Linux or macOS."""
