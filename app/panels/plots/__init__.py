"""Plots over an episode and over training."""
