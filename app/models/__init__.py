"""The state behind the window. Panels are handed the model that they show."""
