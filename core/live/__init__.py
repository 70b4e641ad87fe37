"""What the window steers from its own thread: the training session, its pace, and demo fights."""
