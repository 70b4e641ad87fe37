"""Where a game listens."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from core.errors import InputError

ADDRESS_VARIABLE = "ZOMBIE_ARENA_MINECRAFT"
USUAL_PORT = 10000


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        """From `HOST:PORT`, `HOST` or `PORT`."""
        bare = text.strip()
        try:
            parts = urlsplit(f"//127.0.0.1:{bare}" if bare.isdigit() else f"//{bare}")
            host, port = parts.hostname, USUAL_PORT if parts.port is None else parts.port
            if host and host.encode("idna") and port and not parts.path and " " not in host:
                # The mod answers to the address it was called from, and Java prefers IPv4.
                return cls("127.0.0.1" if host == "localhost" else host, port)
        except ValueError:
            pass
        raise InputError(f"'{text}' is not an address. Write HOST:PORT, as in 127.0.0.1:10000.")

    @classmethod
    def usual(cls) -> Address:
        return cls.parse(os.environ.get(ADDRESS_VARIABLE) or str(USUAL_PORT))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
