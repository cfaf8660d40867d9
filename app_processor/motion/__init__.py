"""From a proposal to a chunk that the governor will admit."""
