"""The real game, through Malmo's TCP protocol."""
