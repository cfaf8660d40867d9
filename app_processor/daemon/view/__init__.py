"""The live view: a page on loopback, served by a process that is only a client of the daemon."""
