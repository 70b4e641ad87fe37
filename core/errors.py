"""The errors that reach users as a message, with no traceback."""


class ZombieArenaError(Exception):
    """Its message names the cause and, where there is one, the cure."""


class InputError(ZombieArenaError):
    """Something the user asked for cannot be done as asked. Commands exit with status 2."""


class RunError(ZombieArenaError):
    """Something failed while running. Commands exit with status 1."""
