"""The window's widgets, grouped by what they show."""
