"""Writes into a folder that the user named, without harming any file that is not ours.

A list in the folder has the SHA-256 of each file that we wrote there. Only a file that still
matches it is ever replaced or deleted.
"""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from core.errors import InputError
from core.storage.files import make_folder, write_bytes, write_text
from core.storage.locks import is_unused

Digests = dict[str, list[str]]  # by path within the folder; two while a file is being replaced
MOST_NAMED = 3


class OutputFolder:
    """`kind` names what goes there, such as a report, and keeps its list apart from others'."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        self._list = path / f".zombie-arena-{kind.replace(' ', '-')}.json"

    def is_ours(self) -> bool:
        """It is empty, or holds an earlier output of which no file has been changed."""
        if not self._list.exists():
            return not self.path.exists() or (self.path.is_dir() and is_unused(self.path))
        return not self._foreign(self._listed(), {})

    def require_ours(self, names: list[str]) -> None:
        """Refuse now, before any long work, if these files could not be written."""
        self._require_ours(self._listed(), {name: [] for name in names})
        make_folder(self.path)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yields a scratch folder, whose files then take the place of the earlier output's."""
        self._require_ours(self._listed(), {})  # before the work, which may be long
        with tempfile.TemporaryDirectory(prefix="zombie-arena-") as scratch:
            yield Path(scratch)
            self._publish(Path(scratch))

    def _publish(self, scratch: Path) -> None:
        files = (file for file in sorted(scratch.rglob("*")) if file.is_file())
        new = {file.relative_to(scratch).as_posix(): [_digest(file)] for file in files}
        old = self._listed()
        self._require_ours(old, new)
        make_folder(self.path)
        self._write_list({name: old.get(name, []) + new.get(name, []) for name in old | new})
        for name in old.keys() - new.keys():
            self._remove(self.path / name)
        for name in new:
            make_folder((self.path / name).parent)
            write_bytes(self.path / name, (scratch / name).read_bytes())
        self._write_list(new)

    def _require_ours(self, old: Digests, new: Digests) -> None:
        if foreign := self._foreign(old, new):
            more = f" and {len(foreign) - MOST_NAMED} more" if len(foreign) > MOST_NAMED else ""
            raise InputError(
                f"The {self._kind} would replace or delete files in {self.path} that someone else "
                f"wrote or changed: {', '.join(foreign[:MOST_NAMED])}{more}. "
                "Choose another place, or move them away."
            )

    def _foreign(self, old: Digests, new: Digests) -> list[str]:
        def is_free(name: str) -> bool:
            file, known = self.path / name, old.get(name, []) + new.get(name, [])
            if file.resolve() != self.path.resolve() / name:  # a link, or a way out of the folder
                return False
            return not file.exists() or (file.is_file() and _digest(file) in known)

        return [name for name in old | new if not is_free(name)]

    def _listed(self) -> Digests:
        """A damaged list proves nothing."""
        try:
            text = self._list.read_text(encoding="utf-8-sig")
            listed = TypeAdapter(Digests).validate_json(text)
        except OSError, UnicodeDecodeError, ValidationError:
            return {}
        return {name: digests for name, digests in listed.items() if not Path(name).anchor}

    def _write_list(self, digests: Digests) -> None:
        write_text(self._list, json.dumps(digests, indent=2) + "\n")

    def _remove(self, file: Path) -> None:
        file.unlink(missing_ok=True)
        with suppress(OSError):  # at the first folder that holds something else
            for folder in file.relative_to(self.path).parents[:-1]:
                (self.path / folder).rmdir()


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
