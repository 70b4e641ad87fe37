"""How soon the commands answer, and how fast the presets train."""

from statistics import median

from tests.benchmarks.tools import command, command_json
from tests.helpers import mission_with

ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'
ATTEMPTS = 3


def usual_time(*arguments):
    return f"{median(command(*arguments)[0] for _ in range(ATTEMPTS)):.2f} s"


def run(scratch):
    yield "--help", usual_time("--help")
    yield "check, a preset", usual_time("check", "horde")
    for blocks in (2_000, 20_000):
        drawn = "".join(
            f'<DrawBlock x="{n % 200}" y="9" z="{n // 200}" type="stone"/>' for n in range(blocks)
        )
        mission = mission_with(scratch, (ZOMBIE, drawn + ZOMBIE))
        yield f"check, {blocks:,} drawn blocks", usual_time("check", mission)

    for preset, *budget in (["boss-duel"], ["one-zombie"], ["horde", "--seconds", 4]):
        rates, overheads = [], []
        for seed in range(71, 71 + ATTEMPTS):
            out = scratch / f"{preset}-{seed}"
            seconds, totals = command_json("train", preset, *budget, "--seed", seed, "--out", out)
            rates.append(totals["decisions"] / totals["seconds"])
            overheads.append(seconds - totals["seconds"])
        yield (
            f"train {preset}",
            f"{median(rates):,.0f} decisions/s, and {median(overheads):.2f} s to start and end",
        )
        yield (
            f"evaluate {preset}, one episode",
            usual_time("evaluate", preset, "--policy", out, "--episodes", 1),
        )
        yield f"export {preset}", usual_time("export", out, "--out", scratch / "report")
