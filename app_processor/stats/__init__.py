"""What trials and samples do and do not show. Each module imports scipy only when it needs it."""
