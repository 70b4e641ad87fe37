"""Our own client for Malmo's TCP protocol."""

import asyncio
import ipaddress
import uuid
from collections.abc import Callable
from contextlib import closing, suppress

from core.worlds.minecraft import protocol
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.faults import Fault, Unreachable, WrongVersion
from core.worlds.minecraft.protocol import Ended, FrameBuffer, Ports, Started

CONNECT_SECONDS = 3.0
REPLY_SECONDS = 30.0  # the game checks a mission against its schemas before it replies
# The mod looks up its caller's name before it answers, which can take 5 s on Windows.
PROBE_SECONDS = 12.0
READ_BYTES = 2**16


async def _connect(address: tuple[str, int]) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            return await asyncio.open_connection(*address)
    except OSError as error:
        refused = isinstance(error, ConnectionRefusedError)
        cause = "nothing listens there" if refused else error.strerror or "no answer"
        raise Unreachable(f"cannot connect ({cause.lower()})") from None


async def _ask(address: Address, line: bytes, seconds: float = REPLY_SECONDS) -> tuple[str, str]:
    """Make one request that the game must grant. Returns our IP address and the game's."""
    reader, writer = await _connect(address)
    with closing(writer):
        ends = writer.get_extra_info("sockname")[0], writer.get_extra_info("peername")[0]
        frames = FrameBuffer()
        with suppress(OSError):
            async with asyncio.timeout(seconds):
                writer.write(line)
                while data := await reader.read(READ_BYTES):
                    if replies := frames.feed(data):
                        protocol.require_ok(replies[0])
                        return ends
    raise Unreachable("it takes the connection but does not answer as Malmo does")


async def probe(address: Address) -> str:
    """The version of the Malmo at `address`. A wrong version reserves nothing, even when busy."""
    try:
        await _ask(address, protocol.reservation("0.0.0", "probe"), PROBE_SECONDS)
    except WrongVersion as answer:
        return answer.version
    raise Fault("it does not answer as Malmo does")


class _Channel(asyncio.Protocol):
    """One connection from the game. Without `on_frame`, what arrives is read and dropped."""

    def __init__(self, owner: TcpTransport, on_frame: Callable[[bytes], None] | None) -> None:
        self._owner, self._on_frame = owner, on_frame
        self._frames = FrameBuffer()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport
        self._owner.admit(transport)

    def data_received(self, data: bytes) -> None:
        try:
            if self._on_frame:
                for frame in self._frames.feed(data):
                    self._on_frame(frame)
        except Fault as fault:
            self._transport.close()
            self._owner.fail(fault)


class TcpTransport:
    """Listens on new ports for each mission, so that nothing of one can reach the next."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._version = protocol.NEWEST_VERSION
        self._experiment_id = f"zombie-arena-{uuid.uuid4().hex[:8]}"
        self._game_ip = ""
        self._open: list[asyncio.Server | asyncio.BaseTransport] = []
        self._news = asyncio.Event()
        self._reset()

    def _reset(self) -> None:
        self._commands: asyncio.StreamWriter | None = None
        self._observations: list[bytes] = []
        self._started: Started | None = None
        self._ended: Ended | None = None
        self._fault: Fault | None = None

    async def start(self, mission: str) -> None:
        try:
            own_ip, self._game_ip = await self._reserve()
        except WrongVersion as answer:
            self._version = answer.version
            own_ip, self._game_ip = await self._reserve()
        # Only on the address from which the game was reached: loopback, if it is local.
        ports = Ports(
            await self._listen(own_ip, self._on_control),
            await self._listen(own_ip, self._on_observation),
            await self._listen(own_ip, None),
            await self._listen(own_ip, None) if "Producer" in mission else 0,
        )
        init = protocol.mission_init(
            mission, self._version, self._experiment_id, self._address, own_ip, ports
        )
        await _ask(self._address, init)

    async def began(self) -> Ended | None:
        await self._until(lambda: self._started or self._ended)
        if self._started and not self._ended:
            _, self._commands = await _connect((self._game_ip, self._started.commands_port))
            self._open.append(self._commands.transport)
        return self._ended

    async def receive(self) -> list[bytes] | Ended:
        await self._until(lambda: self._observations or self._ended)
        observations, self._observations = self._observations, []
        return observations or self._ended or []

    def send(self, commands: list[str]) -> None:
        # A command sent after the end would be run in the game's next mission.
        if commands and self._commands and not self._ended and not self._commands.is_closing():
            self._commands.write(protocol.lines(*commands))

    async def release(self) -> None:
        while self._open:
            self._open.pop().close()
        self._reset()

    def admit(self, connection: asyncio.BaseTransport) -> None:
        """Hang up on anyone but the game."""
        peer = (connection.get_extra_info("peername") or ("0.0.0.0",))[0]
        local = all(ipaddress.ip_address(ip).is_loopback for ip in (peer, self._game_ip))
        if self._open and (local or peer == self._game_ip):
            self._open.append(connection)
        else:
            connection.close()

    def fail(self, fault: Fault) -> None:
        self._fault = fault
        self._news.set()

    async def _reserve(self) -> tuple[str, str]:
        return await _ask(self._address, protocol.reservation(self._version, self._experiment_id))

    async def _listen(self, host: str, on_frame: Callable[[bytes], None] | None) -> int:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _Channel(self, on_frame), host, 0)
        self._open.append(server)
        return int(server.sockets[0].getsockname()[1])

    async def _until(self, condition: Callable[[], object]) -> None:
        while not self._fault and not condition():
            self._news.clear()
            await self._news.wait()
        if self._fault:
            fault, self._fault = self._fault, None
            raise fault

    def _on_observation(self, frame: bytes) -> None:
        self._observations.append(frame)
        self._news.set()

    def _on_control(self, frame: bytes) -> None:
        match protocol.read_control(frame):
            case Started() as started:
                self._started = started
            case Ended() as ended:
                self._ended = ended
        self._news.set()
