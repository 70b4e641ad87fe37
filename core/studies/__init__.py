"""Agents by seeds by swept settings: planned, run in parallel, and kept in one folder."""
