"""The simulated arm and its surroundings."""
