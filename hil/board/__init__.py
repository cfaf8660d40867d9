"""A board on the bench: asking it questions, testing it and playing faults on it."""
