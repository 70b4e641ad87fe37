import time
from statistics import median

from tests.helpers import json_lines, run_main


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


def command(*arguments, **options):
    """The seconds that a command takes, start-up included, and its output."""
    seconds, result = timed(lambda: run_main(*arguments, **options))
    assert result.returncode == 0, result.stderr
    return seconds, result.stdout


def command_json(*arguments):
    seconds, output = command(*arguments, "--json")
    return seconds, json_lines(output)[-1]


def spread(shares):
    return f"{median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"
