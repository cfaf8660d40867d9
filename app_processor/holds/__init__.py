"""Holding a policy still when it sees something unfamiliar, or when its samples disagree."""
