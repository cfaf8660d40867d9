"""Forecasts with uncertainty, and planning around them."""
