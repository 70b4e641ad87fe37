"""The rollout, and the training and evaluation built on it. Nothing here writes a file."""
