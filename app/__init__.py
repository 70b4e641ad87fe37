"""What people touch: the window and the command line."""

# The window gives its process's number to the commands that it runs, so that they end with it.
PARENT_VARIABLE = "ZOMBIE_ARENA_PARENT"
