"""The time that unbroken motion needs, and whether a policy fits in it."""
