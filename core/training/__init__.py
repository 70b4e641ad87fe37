"""The episode loop, and the training, evaluation and studies built on it."""
