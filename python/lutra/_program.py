"""Programs, and tables made from Python functions."""

import itertools
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from . import _core
from ._stored import Stored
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


class Program(Stored):
    """An assembled program."""

    _kind = _core.Program

    def __init__(self, core: _core.Program) -> None:
        self._core = core

    @property
    def inputs(self) -> list[_core.Field]:
        """The secret ones, and then the public ones."""
        return self._core.secret_inputs() + self._core.public_inputs()

    @property
    def outputs(self) -> list[_core.Field]:
        return self._core.outputs()

    @property
    def interface(self) -> "Program":
        """The inputs and outputs alone, with no code, constants or source: enough to encrypt with."""
        return Program(self._core.interface())

    def listing(self) -> str:
        return self._core.listing()

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an object file, which `assemble` and the command read."""
        self._core.save(os.fspath(path), force)


class SealedProgram(Stored):
    """An encrypted program."""

    _kind = _core.SealedProgram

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


def _options(defines: Mapping[str, object] | None, include: Iterable[PathLike]) -> _core.Options:
    options = _core.Options()
    options.defines = [f"{name}={value}" for name, value in (defines or {}).items()]
    options.include_folders = [os.fspath(folder) for folder in include]
    return options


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
    options = _options(defines, include)
    path = "<source>" if program is None else os.fspath(program)
    if source is None and not tables:
        return Program(_core.Program.load(path, options))
    try:
        text = Path(path).read_bytes() if source is None else source.encode()
    except OSError as error:
        raise _core.FileError(f"{path}: cannot read: {error.strerror}") from error
    # After the source, so that its lines keep their numbers.
    for name, table in (tables or {}).items():
        text += b"\n" + (table if isinstance(table, Table) else Table(table)).source(name).encode()
    return Program(_core.Program.assemble(text, path, options))


def compile(
    source: PathLike | Sequence[PathLike],
    /,
    *,
    defines: Mapping[str, object] | None = None,
    include: Iterable[PathLike] = (),
    entry: str = "",
    sizes: Mapping[str, int] | None = None,
    public: Iterable[str] = (),
    bound: int | None = None,
    language: Literal["c", "c++"] = "c",
) -> Program:
    """Compiles C or C++: a file, several files, or text in `language`."""
    if language not in ("c", "c++"):
        raise _core.InputError(f"the language is 'c' or 'c++', not {language!r}")
    options = _options(defines, include)
    options.entry, options.bound = entry, bound
    options.sizes = [f"{name}={size}" for name, size in (sizes or {}).items()]
    options.public_inputs = [public] if isinstance(public, str) else list(public)
    options.name = "source.c" if language == "c" else "source.cpp"
    if isinstance(source, str):
        return Program(_core.Program.compile(source, options))
    paths = [source] if isinstance(source, os.PathLike) else source
    return Program(_core.Program.compile_files([os.fspath(path) for path in paths], options))
