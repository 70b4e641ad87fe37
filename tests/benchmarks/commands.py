"""Each command, at its usual size and at ten times that."""

from tests.benchmarks.tools import command, command_json
from tests.helpers import mission_with

ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'


def run(scratch):
    yield "--help", f"{min(command('--help')[0] for _ in range(3)):.2f} s"
    yield "check, a preset", f"{min(command('check', 'horde')[0] for _ in range(3)):.2f} s"
    for blocks in (2_000, 20_000):
        drawn = "".join(
            f'<DrawBlock x="{n % 200}" y="9" z="{n // 200}" type="stone"/>' for n in range(blocks)
        )
        yield (
            f"check, {blocks:,} drawn blocks",
            f"{command('check', mission_with(scratch, (ZOMBIE, drawn + ZOMBIE)))[0]:.2f} s",
        )

    cases = {
        "boss-duel": ["boss-duel"],
        "boss-duel, ten times the arenas": ["boss-duel", "--arenas", 2560],
        "boss-duel, ten times the replay length": [
            "boss-duel",
            "--set",
            "mobs.health=35000",
            "--set",
            "mobs.damage=0.7",
            "--set",
            "arena.time_limit=1200",
        ],
        "one-zombie": ["one-zombie"],
        "horde": ["horde", "--seconds", 5],
        "horde, ten times the mobs": ["horde", "--seconds", 5, "--set", "mobs.count=50"],
    }
    for index, (name, arguments) in enumerate(cases.items()):
        seconds, totals = command_json(
            "train", *arguments, "--seed", 71, "--out", scratch / str(index)
        )
        rate, overhead = totals["decisions"] / totals["seconds"], seconds - totals["seconds"]
        yield (
            f"train {name}",
            f"{rate:,.0f} decisions/s for {totals['seconds']:.1f} s; {overhead:.1f} s to start and end",
        )
    for episodes in (1000, 10_000):
        seconds, _ = command(
            "evaluate", "boss-duel", "--policy", scratch / "0", "--episodes", episodes
        )
        yield f"evaluate, {episodes:,} episodes", f"{seconds:.1f} s"
    yield (
        "export, one run",
        f"{command('export', scratch / '0', '--out', scratch / 'report')[0]:.1f} s",
    )
    yield "fidelity, a run's replays", f"{command('fidelity', scratch / '4')[0]:.1f} s"
