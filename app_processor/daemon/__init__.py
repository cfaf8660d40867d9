"""The daemon's parts. `tickguard._daemon` puts them round the host loop."""
