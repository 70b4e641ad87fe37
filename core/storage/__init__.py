"""What is kept on disk: the formats of runs, policies and replays, and safe ways to write them."""
