"""Drift monitors: they find slow changes from one episode to the next, and say what changed.

A tap is one named signal, such as `state.noise`, summarised as one row of numbers an episode. Each
tap has a test martingale, which grows if new episodes can be told apart from reference ones.
"""
