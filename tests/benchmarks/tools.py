import subprocess
import threading
import time
from contextlib import contextmanager
from statistics import median

from tests.helpers import MAIN, json_lines, run_main


def timed(work):
    began = time.perf_counter()
    result = work()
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


@contextmanager
def stand_ins(count, *options, log=None):
    """The addresses of stand-ins, each in its own process. `log` gets the first one's output."""
    arguments = [*MAIN, "stand-in", "--port", "0", "--json", *options]
    processes = [
        subprocess.Popen([*arguments, f"--seed={seed}"], stdout=subprocess.PIPE, text=True)
        for seed in range(count)
    ]
    try:
        addresses = [json_lines(process.stdout.readline())[0]["address"] for process in processes]
        for process, lines in zip(
            processes, [[] if log is None else log] + [[]] * count, strict=False
        ):
            threading.Thread(target=lines.extend, args=[process.stdout], daemon=True).start()
        yield addresses
    finally:
        time.sleep(0.2)
        for process in processes:
            process.kill()
            process.wait()
