"""The command that imitates Minecraft."""

from contextlib import suppress
from typing import Annotated
lazy import asyncio

from typer import Option

from app.cli import options, output
from core.errors import InputError
lazy from core.worlds.stand_in.changes import Changes
lazy from core.worlds.stand_in.fault_injection import InjectedFault
lazy from core.worlds.stand_in.mission_run import GroundTruth
lazy from core.worlds.stand_in.server import HOST, StandIn

USUAL_FAULT_RATE = 0.1


def stand_in(
    port: Annotated[
        int, Option(min=0, max=65535, metavar="P", help="0 takes any free port.")
    ] = 10000,
    faults: Annotated[
        list[str] | None,
        Option("--fault", metavar="NAME", help="Inject this fault, or `all`; repeatable."),
    ] = None,
    fault_rate: Annotated[
        float | None, Option(min=0, max=1, help="Share of missions with a fault; 0.1 by default.")
    ] = None,
    changed: Annotated[
        list[str] | None,
        Option("--change", metavar="RULE=VALUE", help="Such as pace=1.2 or delay=4; repeatable."),
    ] = None,
    malmo_version: Annotated[
        str, Option(metavar="X.Y.Z", help="The version it claims.")
    ] = "0.37.0",
    seed: Annotated[int, Option(metavar="K", help="Of its mobs and faults.")] = 0,
    json: options.Json = False,
) -> None:
    """Serve the simulator behind Malmo's protocol, on loopback, until Ctrl-C."""
    if fault_rate and not faults:
        raise InputError("--fault-rate has no effect without --fault. Add --fault all.")
    try:
        injected = (
            list(InjectedFault)
            if "all" in (faults or ())
            else [InjectedFault(name) for name in faults or ()]
        )
    except ValueError:
        raise InputError(f"--fault must be all, or one of: {', '.join(InjectedFault)}.") from None

    def report(truth: GroundTruth) -> None:
        if json:
            output.print_json(truth._asdict())

    def announce() -> None:
        if json:
            output.print_json({"address": f"{HOST}:{server.port}"})
        else:
            output.say(f"Standing in for Minecraft at {HOST}:{server.port}. Ctrl-C stops it.")

    rate = USUAL_FAULT_RATE if fault_rate is None else fault_rate
    server = StandIn(port, malmo_version, seed, injected, rate, report, Changes.read(changed or []))
    with suppress(KeyboardInterrupt):
        asyncio.run(server.serve(announce))
