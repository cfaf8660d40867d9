"""From depth frames to a map of free space, and from that to live obstacles."""
