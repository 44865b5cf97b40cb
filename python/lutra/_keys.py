"""Keys, and what they encrypt."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from . import _core
from ._call import perform
from ._frames import frame_beside, is_frame
from ._program import Program
from ._stored import Secret, Stored
from ._values import PathLike, Values, bind, results

_Self = TypeVar("_Self", bound="_Key")


class Ciphertext(Stored):
    """Encrypted records: the inputs or the result of a run."""

    _kind = _core.Ciphertext

    def __init__(
        self, core: _core.Ciphertext, many: bool = False, statistics: dict[str, Any] | None = None
    ) -> None:
        self._core = core
        self._many = many
        self.statistics = statistics
        """What `lutra run --stats` writes, for the run that has just made it."""

    @classmethod
    def load(cls, path: PathLike) -> "Ciphertext":
        return cls(_core.Ciphertext.load(os.fspath(path)))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        self._core.save(os.fspath(path), force)

    @property
    def skipped_rows(self) -> list[int]:
        """The rows of the clear table, from 0, that `skip_bad_rows` dropped."""
        return self._core.skipped_rows()

    def pick(self, /, *names: str, **renamed: str) -> "Ciphertext":
        """A view for `run` with only these values: `pick("total", payer="payee")`. It cannot be saved."""
        return Ciphertext(self._core.pick([*((name, name) for name in names), *renamed.items()]), self._many)

    def __len__(self) -> int:
        return self._core.records()


def opened(
    outcomes: Sequence[_core.Outcome], source: _core.Ciphertext | _core.Release, many: bool, beside: Any
) -> Any:
    """Clear outcomes, as `SecretKey.decrypt` returns them."""
    if beside is None:
        return results(outcomes, many)
    if is_frame(beside):
        return frame_beside(beside, results(outcomes, True), source.skipped_rows())
    return "".join(map(_core.Beside(os.fspath(beside), source).row_of, outcomes))


class _Key(Stored):
    @classmethod
    def load(cls: type[_Self], path: PathLike) -> _Self:
        return cls(cls._kind.load(os.fspath(path)))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Only `force` lets a key replace a file."""
        self._core.save(os.fspath(path), force)

    @property
    def identity(self) -> str:
        """Alike for the three keys of a set."""
        return str(self._core.identity())

    def __repr__(self) -> str:
        return f"<lutra.{type(self).__name__} {self.identity}>"


class _EncryptionKey(_Key):
    def encrypt(
        self, program: Program, values: Values = None, /, *, partial: bool = False, **named: Any
    ) -> Ciphertext:
        """Encrypts the secret inputs. With `partial`, some may be left for other ciphertexts to give."""
        bound, many = bind(program.inputs, values, named)
        return Ciphertext(perform(lambda call: call.encrypt(program._core, self._core, bound, partial)), many)


class SecretKey(_EncryptionKey, Secret):
    """Encrypts and decrypts. It stays with the client."""

    _kind = _core.SecretKey

    def decrypt(self, result: Ciphertext, *, beside: Any = None) -> Any:
        """The outputs by name, or raises `Fault`. For many records a list, with each `Fault` in its place.

        `beside` is the clear table. A frame comes back with the outputs as more columns, and for the path of
        a CSV file the same comes as CSV text.
        """
        outcomes = perform(lambda call: call.decrypt(self._core, result._core))
        return opened(outcomes, result._core, result._many, beside)


class PublicKey(_EncryptionKey):
    """Only encrypts."""

    _kind = _core.PublicKey


class ServerKey(_Key):
    """Only runs programs."""

    _kind = _core.ServerKey

    @property
    def quorum(self) -> tuple[int, int] | None:
        """How many of how many trustees can open its results, if it was made with trustees."""
        return _core.quorum_of(self._core)


@dataclass(frozen=True)
class Keys:
    secret: SecretKey
    public: PublicKey
    server: ServerKey

    @classmethod
    def load(cls, folder: PathLike) -> "Keys":
        """Reads a folder as `lutra keygen` writes it."""
        path = Path(folder)
        return cls(
            SecretKey.load(path / "secret.key"),
            PublicKey.load(path / "public.key"),
            ServerKey.load(path / "server.key"),
        )

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Without `force`, writes nothing if the folder has any of the three keys."""
        for path in (Path(folder, f"{name}.key") for name in vars(self)):
            if path.exists() and not force:
                raise _core.FileError(f"{path}: already exists; pass force=True to overwrite it")
        _core.save_keys(self.secret._core, self.public._core, self.server._core, os.fspath(folder), force)
