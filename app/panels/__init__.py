"""The window's panels, one widget a file."""
