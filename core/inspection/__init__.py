"""Asks a policy what it would do: heatmaps of its values, and probes of single scenes."""
