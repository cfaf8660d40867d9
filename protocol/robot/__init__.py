"""A robot as both processors know it: its profile, geometry, drives and integer envelope."""
