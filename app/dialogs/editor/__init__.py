"""The editor of an experiment: its arena from above, and its settings beside it."""
