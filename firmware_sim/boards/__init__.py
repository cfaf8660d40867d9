"""Stand-ins for boards, which run the real firmware."""
