"""The host loop, and the parts that it is handed."""
