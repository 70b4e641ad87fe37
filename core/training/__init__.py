"""The episode loop, and the training and evaluation built on it."""
