"""The files of one of Malmo's records, in a folder or a .tgz."""

import tarfile
import zlib
from datetime import datetime
from pathlib import Path, PurePosixPath

from core.errors import InputError

FILES = ("missionInit.xml", "observations.txt", "commands.txt")
LARGEST_RECORD = 256 * 2**20  # bytes, unpacked


def record_files(path: Path) -> dict[str, bytes]:
    files, size = {}, 0
    try:
        if path.is_dir():
            present = [path / name for name in FILES if (path / name).exists()]
            size = sum(file.stat().st_size for file in present)
            files = {file.name: file.read_bytes() for file in present if size <= LARGEST_RECORD}
        else:
            with tarfile.open(path) as archive:
                for member in archive:
                    name = PurePosixPath(member.name.replace("\\", "/")).name
                    size += member.size
                    if size > LARGEST_RECORD:
                        break
                    if name in FILES and member.isfile() and (file := archive.extractfile(member)):
                        files[name] = file.read()
    except OSError, EOFError, tarfile.TarError, zlib.error:
        raise InputError(f"{path} is not a Malmo record (folder or .tgz) or a run.") from None
    if size > LARGEST_RECORD:
        raise InputError(f"{path} is larger than {LARGEST_RECORD >> 20} MiB. Record without video.")
    if missing := [name for name in FILES if name not in files]:
        raise InputError(f"{path} has no {' or '.join(missing)}. Record observations and commands.")
    return files


def stamped_lines(data: bytes, source: str) -> list[tuple[float, str]]:
    """The lines of a Malmo log, each with its time in seconds."""
    entries = []
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        stamp, _, text = line.strip().partition(" ")
        if not stamp:
            continue
        try:
            entries.append(((datetime.fromisoformat(stamp) - datetime.min).total_seconds(), text))
        except ValueError, TypeError:
            cause = f"'{stamp:.40}' is not a time stamp"
            raise InputError(f"{source}, line {number}: {cause}.") from None
    return entries
