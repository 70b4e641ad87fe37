"""Measures the gap between the simulator and recordings of the real game."""
