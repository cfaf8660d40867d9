"""An evaluation of policies: its plan, its folder and its results."""
