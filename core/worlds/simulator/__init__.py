"""Minecraft 1.11.2 melee, as Malmo shows it, in compiled kernels."""
