"""A run that trains into a folder: creating, logging, checkpointing, resuming and repeating it."""
