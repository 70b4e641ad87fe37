"""The checks behind `doctor`."""

import asyncio
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from core import VERSION, api
from core.errors import ZombieArenaError, describe
from core.experiment.mission.document import SCHEMA_VARIABLE, load_schema
from core.storage.files import make_folder
from core.storage.library import data_folder
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.native import load_malmo
from core.worlds.minecraft.tcp import probe

PROGRAM_SECONDS = 30
KNOWN_VERSIONS = ("0.36.", "0.37.")


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "note", "problem"]
    detail: str


def examine(games: list[Address]) -> Iterator[Finding]:
    """A game that was not asked for need not be there."""
    yield Finding("Zombie Arena", "ok", f"{VERSION}, on Python {platform.python_version()}")
    for name, check in (
        ("Data folder", _data_folder),
        ("Schemas", _schemas),
        ("Simulator", _simulator),
    ):
        try:
            yield Finding(name, "ok", check())
        except ZombieArenaError as error:
            yield Finding(name, "problem", describe(error))
    yield _display()
    for address in games or [Address.usual()]:
        yield _game(address, required=bool(games))
    yield _java()
    try:
        yield Finding("malmo package", "ok", str(load_malmo().__file__))
    except ZombieArenaError:
        yield Finding("malmo package", "note", "Absent. Only minecraft.transport=malmo needs it.")


def _data_folder() -> str:
    make_folder(data_folder())
    return str(data_folder())


def _schemas() -> str:
    if folder := os.environ.get(SCHEMA_VARIABLE):
        load_schema(Path(folder), "Mission")
        return f"Missions are validated against {folder}."
    return f"{SCHEMA_VARIABLE} is unset, so only the game will validate missions."


def _simulator() -> str:
    results = api.evaluate(api.load_experiment("boss-duel", {"agent": "scripted"}), episodes=20)
    return f"Played {len(results)} episodes."


def _run(*command: str | Path) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=PROGRAM_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:
        return None


def _display() -> Finding:
    # In a process of its own, as Qt aborts where it finds no display.
    result = _run(sys.executable, "-c", "from PySide6.QtGui import QGuiApplication as A; A([])")
    if result and result.returncode == 0:
        return Finding("Window", "ok", "Qt opens a display.")
    cause = result.stderr.strip().partition("\n")[0] if result else "Qt did not start"
    return Finding("Window", "note", f"No window here, but every other command works. {cause:.160}")


def _game(address: Address, required: bool) -> Finding:
    name = f"Minecraft at {address}"
    try:
        version = asyncio.run(probe(address))
    except (Fault, ZombieArenaError) as fault:
        cure = (
            f"Start it with launchClient -port {address.port}, without -env, and wait for its menu."
        )
        return Finding(
            name, "problem" if required else "note", f"{str(fault).capitalize()}. {cure}"
        )
    if version.startswith(KNOWN_VERSIONS):
        next_step = f"To check our rules against it, run `fidelity --minecraft {address}`."
        return Finding(name, "ok", f"Malmo {version} answers. {next_step}")
    return Finding(name, "note", f"Malmo {version} answers; the link is written for 0.36 and 0.37.")


def _java() -> Finding:
    """Only the machine that launches Minecraft needs Java."""
    home = os.environ.get("JAVA_HOME")
    result = _run(Path(home, "bin", "javac") if home else "javac", "-version")
    version = re.search(r"javac (\S+)", result.stdout + result.stderr) if result else None
    if version and version[1].startswith("1.8"):
        return Finding("Java", "ok", f"JDK {version[1]}.")
    found = f"Found JDK {version[1]}" if version else "Found no JDK"
    return Finding(
        "Java", "note", f"{found}. To launch Malmo here, point JAVA_HOME at a 64-bit JDK 8."
    )
