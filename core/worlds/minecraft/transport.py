"""What the link needs of a connection to Malmo, whoever implements the wire."""

from typing import Protocol

from core.worlds.minecraft.protocol import Ended


class Transport(Protocol):
    """Plays one mission at a time. Its methods raise Fault, and their callers set deadlines."""

    async def start(self, mission: str) -> None:
        """Offer a mission, once. Returns when the game has accepted it."""

    async def began(self) -> Ended | None:
        """Wait until the mission runs, or has ended without running."""

    async def receive(self) -> list[bytes] | Ended:
        """All observations not yet read, oldest first, or else the mission's end."""

    def send(self, commands: list[str]) -> None: ...

    async def release(self) -> None:
        """Let go of the mission, in whatever state it is."""
