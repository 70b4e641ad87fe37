"""Timings and learning results. Run `python -m tests.benchmarks --help`."""
