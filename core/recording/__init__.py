"""Records episodes as they are played, and chooses those to keep as replays."""
