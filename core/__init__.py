"""Experiments, worlds, learners and runs. Nothing here imports Qt or `app`."""

VERSION = "0.3.0"
