"""Programs, and tables made from Python functions."""

import itertools
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _core
from ._values import PathLike

PROGRAMS = Path(__file__).parent / "programs"
"""The folder of bundled sample programs."""

_WIDTHS = {"u8": 8, "i8": 8, "u16": 16, "i16": 16, "q8.8": 16}


def _domain(kind: str) -> list[float]:
    """Every value of a type, in the order of its raw bits."""
    size = 1 << _WIDTHS[kind]
    whole = [raw - size if kind[0] != "u" and raw >= size // 2 else raw for raw in range(size)]
    return [value / 256 if kind == "q8.8" else value for value in whole]


@dataclass(frozen=True)
class Table:
    """A `.func` whose entries a Python function gives. Its parameters have 16 bits in all at most."""

    function: Callable[..., float]
    result: str = "u8"
    parameters: Sequence[str] = ("u8",)

    def _entry(self, name: str, arguments: tuple[float, ...]) -> str:
        value = self.function(*arguments)
        if isinstance(value, numbers.Integral):
            return str(int(value))
        if not math.isfinite(value) or (self.result != "q8.8" and value != int(value)):
            call = f"{name}({', '.join(map(str, arguments))})"
            raise _core.InputError(f"{call} is {value}, which is no {self.result}")
        return repr(float(value)) if self.result == "q8.8" else str(int(value))

    def source(self, name: str) -> str:
        """The directives that define it."""
        kinds = self.parameters
        if not {self.result, *kinds} <= _WIDTHS.keys() or not 0 < sum(_WIDTHS[kind] for kind in kinds) <= 16:
            raise _core.InputError(
                f"{name}: a table's types are {', '.join(_WIDTHS)}, with 16 bits in at most"
            )
        entries = [self._entry(name, arguments) for arguments in itertools.product(*map(_domain, kinds))]
        rows = ",\n".join(", ".join(entries[at : at + 16]) for at in range(0, len(entries), 16))
        first = "q(x)" if kinds[0] == "q8.8" else "x"
        index = f"{first} & {len(entries) - 1}" if len(kinds) == 1 else "(x & 255) * 256 + (y & 255)"
        parameters = ", ".join(f"{kind} {letter}" for kind, letter in zip(kinds, "xy", strict=False))
        return (
            f".const {self.result} {name}_entries[] = {rows}\n"
            f".func {self.result} {name}({parameters}) = {name}_entries[{index}]\n"
        )


class Program:
    """An assembled program."""

    def __init__(self, core: _core.Program) -> None:
        self._core = core

    @property
    def inputs(self) -> list[_core.Field]:
        """The secret ones, and then the public ones."""
        return self._core.secret_inputs() + self._core.public_inputs()

    @property
    def outputs(self) -> list[_core.Field]:
        return self._core.outputs()

    def listing(self) -> str:
        return self._core.listing()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an object file, which `assemble` and the command read."""
        self._core.save(os.fspath(path), force)


class SealedProgram:
    """An encrypted program."""

    def __init__(self, core: _core.SealedProgram) -> None:
        self._core = core

    @classmethod
    def load(cls, path: PathLike) -> "SealedProgram":
        return cls(_core.SealedProgram.load(os.fspath(path)))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        self._core.save(os.fspath(path), force)

    @property
    def size_class(self) -> str:
        return self._core.size_class()

    @property
    def interface(self) -> Program:
        """A program with the same inputs and outputs: enough to encrypt inputs with."""
        return Program(self._core.interface())


def assemble(
    program: PathLike | None = None,
    /,
    *,
    source: str | None = None,
    defines: Mapping[str, float] | None = None,
    include: Iterable[PathLike] = (),
    tables: Mapping[str, Table | Callable[[int], int]] | None = None,
) -> Program:
    """Assembles a source file, reads an object file, or assembles `source`.

    A string of several lines is source too. A plain function among `tables` is from `u8` to `u8`.
    """
    if source is None and isinstance(program, str) and "\n" in program:
        program, source = None, program
    if (program is None) == (source is None):
        raise TypeError("assemble takes either a path or source")
    overrides = [f"{name}={value}" for name, value in (defines or {}).items()]
    folders = [os.fspath(folder) for folder in include]
    path = "<source>" if program is None else os.fspath(program)
    if source is None and not tables:
        return Program(_core.Program.load(path, overrides, folders))
    try:
        text = Path(path).read_bytes() if source is None else source.encode()
    except OSError as error:
        raise _core.FileError(f"{path}: cannot read: {error.strerror}") from error
    # After the source, so that its lines keep their numbers.
    for name, table in (tables or {}).items():
        text += b"\n" + (table if isinstance(table, Table) else Table(table)).source(name).encode()
    return Program(_core.Program.assemble(text, path, overrides, folders))
