"""The command that checks the installation."""

from typer import Exit

from app.cli import options, output
lazy from app.diagnosis import examine
lazy from core.worlds.minecraft.address import Address


def doctor(games: options.Games = None, json: options.Json = False) -> None:
    """Check the installation and the link to Minecraft, and say how to mend what is wrong."""
    findings = list(examine([Address.parse(game) for game in games or ()]))
    if json:
        for finding in findings:
            output.print_json(finding._asdict())
    else:
        output.print_table(findings)
    if any(finding.verdict == "problem" for finding in findings):
        raise Exit(1)
