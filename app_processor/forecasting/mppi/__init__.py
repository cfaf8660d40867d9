"""Model predictive path integral control: sample motions, and average the cheap ones."""
