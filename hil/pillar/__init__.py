"""The pillar task, which the demo policies are trained on."""
