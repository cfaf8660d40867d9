"""Live control: the guard inside a loop that its user owns."""
