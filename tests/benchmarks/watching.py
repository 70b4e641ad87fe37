"""How long the rise takes with nothing clicked, and the frames of crowded views. Needs a display."""

from core.experiment.files import PRESETS
from tests.benchmarks.driver import in_window, smoothness


def run(scratch):
    for view, frames in in_window("crowded").items():
        yield view, smoothness(frames)
    for preset in PRESETS:
        rise = in_window("paced", preset)
        yield (
            preset,
            "10% to 90% of the rise from {from:.0f} s to {to:.0f} s; {evaluations} evaluations by then".format(
                **rise
            ),
        )
