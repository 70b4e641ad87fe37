"""The link's latency, and what more games give."""

import time
from unittest.mock import patch

import numpy as np

from core import api
from core.experiment.files import PRESETS
from core.worlds.minecraft.tcp import TcpTransport
from tests.helpers import stand_in_processes


def episodes_and_latencies(experiment, out, games):
    """A latency runs from the newest frame's arrival to the answer's being handed to the socket."""
    arrived, latencies = {}, []
    receive, send = TcpTransport._on_observation, TcpTransport.send

    def on_observation(transport, frame):
        arrived[transport] = time.perf_counter()
        receive(transport, frame)

    def on_send(transport, commands):
        send(transport, commands)
        if transport in arrived and not any(line.startswith("chat") for line in commands):
            latencies.append(time.perf_counter() - arrived.pop(transport))

    with patch.multiple(TcpTransport, _on_observation=on_observation, send=on_send):
        record = api.train(experiment, out, games)
    return record.manifest.totals.episodes, 1000 * np.percentile(latencies, [50, 99])


def run(scratch):
    with stand_in_processes(4) as games:
        for preset in PRESETS:
            settings = {"minecraft.ms_per_tick": 10, "training.seconds": 12}
            experiment = api.load_experiment(preset, settings)
            _, (usual, worst) = episodes_and_latencies(experiment, scratch / preset, games[:1])
            yield (
                f"Observation to command, {preset}",
                f"median {usual:.2f} ms, 99% under {worst:.2f} ms",
            )

        # Episodes of one length, so that chance does not decide the ratio.
        even = {
            "minecraft.ms_per_tick": 10,
            "training.seconds": 25,
            "arena.time_limit": 4,
            "mobs.damage": 0,
        }
        one, four = (
            episodes_and_latencies(
                api.load_experiment("boss-duel", even), scratch / str(n), games[:n]
            )
            for n in (1, 4)
        )
        yield (
            "Four games against one",
            f"{four[0] / one[0]:.2f} times the episodes; 99% under {four[1][1]:.2f} ms",
        )
