"""How files are written and read: atomically, and never as code."""

import io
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
from pydantic import BaseModel, ValidationError

from core.errors import InputError
from core.records import Arrays
from core.storage.migrations import FORMAT, migrate

PARTIAL_SUFFIX = ".zombie-arena-partial"  # so that no file of anyone else's has the name
REPLACE_ATTEMPTS = 40
LARGEST_DOCUMENT = 16 * 2**20  # bytes
_ABOUT, _CHECKSUM = "about", "checksum"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        partial.unlink(missing_ok=True)  # in a folder from someone else, it could be a link
        with partial.open("xb") as file:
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
            # Each member is read whole, as only then is its checksum compared.
            arrays = {
                name.removesuffix(".npy"): np.asarray(
                    np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
                )
                for name in archive.namelist()
            }
        about = json.loads(arrays.pop(_ABOUT).item())
        if about["kind"] != kind:
            raise InputError(f"{path} is a {about['kind']!s:.40}, not a {kind}.")
        migrate(path, kind, about, arrays)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, MemoryError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
    ) as error:
        raise InputError(
            f"{path} is damaged, or is not a Zombie Arena {kind}. Use another copy."
        ) from error
    return about, arrays


def write_document(path: Path, model: BaseModel) -> None:
    """As JSON, with a checksum of its values."""
    document = {"format": FORMAT, **model.model_dump(mode="json")}
    document[_CHECKSUM] = _checksum(document)
    write_text(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def read_document[Model: BaseModel](path: Path, kind: str, model: type[Model]) -> Model:
    """Raises an OSError if there is no such file."""
    if path.stat().st_size > LARGEST_DOCUMENT:
        raise InputError(f"{path} is larger than the limit of {LARGEST_DOCUMENT // 2**20} MiB.")
    try:
        document = json.loads(path.read_bytes())
        checksum = _checksum(document)
        is_unchanged = document.get(_CHECKSUM) == checksum or document["format"] == 1
        migrate(path, kind, document, {})
        result = model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise InputError(f"{path} is damaged: {cause:.200}. Use another copy.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is damaged: {cause:.200}. Use another copy.") from None
    if not is_unchanged:
        raise InputError(
            f"{path} has been edited, so it no longer says what ran. Undo the change; "
            "only a run's name may be edited there."
        )
    return result


def _checksum(document: dict[str, Any]) -> int:
    """The same however an editor lays the file out, or writes its numbers."""
    values = {key: value for key, value in document.items() if key not in ("name", _CHECKSUM)}
    as_floats = json.loads(json.dumps(values), parse_int=float)
    return zlib.crc32(json.dumps(as_floats, sort_keys=True).encode())


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create the folder {path}: {error.strerror}. Choose another."
        ) from error
    if not os.access(path, os.W_OK):
        raise InputError(f"The folder {path} is not writable. Choose another.")
