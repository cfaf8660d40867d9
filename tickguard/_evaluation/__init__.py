"""`tickguard.evaluate`: episodes with resets, for one policy or several."""
