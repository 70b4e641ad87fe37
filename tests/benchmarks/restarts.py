"""Whether the window frees the runs that it leaves. Needs a display."""

from tests.benchmarks.driver import in_window


def run(scratch):
    _, second, *later = in_window("restart", 50)
    yield (
        "Memory after the 2nd and the 50th restart of horde",
        f"{second:.0f} and {later[-1]:.0f} MB; at most {max(later):.0f} MB",
    )
