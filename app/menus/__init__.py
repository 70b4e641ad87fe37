"""The menu bar, one menu a file."""
