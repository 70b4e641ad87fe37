import argparse
import importlib
import os
import tempfile
from pathlib import Path

# The first are what runs when none is named.
SPEED = ("scaling", "simulator", "commands", "window", "restarts", "million", "link", "study")
LEARNING = ("learning", "hordes", "fights", "missions", "tactics", "peers", "cores", "recorder")
LONG = (*LEARNING, "watching", "transfer", "soak", "fuzz", "endurance")

parser = argparse.ArgumentParser(description="Prints what it measures, as rows of a table.")
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {' '.join(SPEED + LONG)}")
for group in parser.parse_args().groups or SPEED:
    print(f"\n## {group}\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ZOMBIE_ARENA_DATA"] = scratch
        for what, figure in importlib.import_module(f"tests.benchmarks.{group}").run(Path(scratch)):
            print(f"| {what} | {figure} |", flush=True)
