"""The fight from above, and the keys, mouse and timeline that act on it."""
