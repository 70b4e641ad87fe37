"""What is kept on disk: run folders, policies and replays."""
