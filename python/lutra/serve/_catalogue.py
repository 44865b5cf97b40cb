"""The programs that the server offers."""

import logging
from pathlib import Path

from .._core import Error, FileError
from .._program import Program, assemble
from ._limits import Refusal

SUFFIXES = (".lasm", ".lobj", ".c", ".cc", ".cpp")


class Catalogue:
    """Reads the folder once, so a client's name is only ever looked up in a table."""

    def __init__(self, folder: Path) -> None:
        try:
            paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in SUFFIXES]
        except OSError as error:
            raise FileError(f"{folder}: cannot read the programs: {error.strerror}") from error
        self._programs: dict[str, Program] = {}
        self._stems: dict[str, list[str]] = {}
        for path in paths:
            if path.name.startswith(".") or not path.is_file():
                continue
            self._stems.setdefault(path.stem, []).append(path.name)
            try:
                self._programs[path.name] = assemble(path)
            except Error as error:
                logging.warning("%s is not offered:\n%s", path.name, error)
        if not self._programs:
            raise FileError(f"{folder}: it has no program to offer ({', '.join(SUFFIXES)})")

    def names(self) -> list[str]:
        """Without the suffix, where that leaves no doubt."""
        return [
            stem if len(files) == 1 else file
            for stem, files in self._stems.items()
            for file in files
            if file in self._programs
        ]

    def find(self, name: str) -> tuple[str, Program]:
        """With its whole file name."""
        files = [name] if name in self._programs else self._stems.get(name, [])
        if not files:
            raise Refusal(404, f"there is no program {name!r}")
        if len(files) > 1:
            raise Refusal(422, f"{name!r} could be {' or '.join(files)}; give the whole name")
        if files[0] not in self._programs:
            raise Refusal(404, f"{files[0]} did not build; the server's log says why")
        return files[0], self._programs[files[0]]
