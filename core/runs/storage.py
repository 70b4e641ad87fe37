"""How files are written and read: atomically, and never as code."""

import json
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from core.errors import InputError
from core.records import Arrays

FORMAT = 1
PARTIAL_SUFFIX = ".partial"
REPLACE_ATTEMPTS = 40
_ABOUT = "about"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    for _ in range(REPLACE_ATTEMPTS):  # Windows refuses while anyone reads either
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(0.05)
    source.replace(target)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_arrays(path: Path, kind: str, about: dict[str, Any], arrays: Arrays) -> None:
    header = np.array(json.dumps({"kind": kind, "format": FORMAT, **about}))
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **{_ABOUT: header}, **arrays)


def read_arrays(path: Path, kind: str, most_bytes: float = np.inf) -> tuple[dict[str, Any], Arrays]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise InputError(
                    f"{path} unpacks to more than a {kind}'s {most_bytes / 2**20:g} MiB."
                )
        with np.load(path, allow_pickle=False) as stored:
            arrays = {name: np.asarray(array) for name, array in stored.items()}
        about = json.loads(arrays.pop(_ABOUT).item())
        found, version = about["kind"], int(about["format"])
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror or error}. Check the path."
        ) from error
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError),
        *(KeyError, TypeError, ValueError, MemoryError, RuntimeError),
    ) as error:
        raise InputError(
            f"{path} is damaged, or is not a Zombie Arena {kind}. Use another copy."
        ) from error
    if found != kind:
        raise InputError(f"{path} is a {found}, not a {kind}.")
    require_known_format(path, version)
    return about, arrays


def require_known_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a later Zombie Arena. Upgrade to open it."
        )


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create the folder {path}: {error.strerror}. Choose another."
        ) from error
    if not os.access(path, os.W_OK):
        raise InputError(f"The folder {path} is not writable. Choose another.")
