"""Results that only a quorum of trustees can open."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _core
from ._call import perform
from ._keys import Ciphertext, PublicKey, ServerKey, _Key, opened
from ._stored import Secret, Stored
from ._values import PathLike

_Self = TypeVar("_Self", bound="_File")


class TrusteeKey(_Key, Secret):
    """Only approves releases. It stays with its trustee."""

    _kind = _core.TrusteeKey


@dataclass(frozen=True)
class TrusteeKeys:
    """A set of keys with no secret key. `trustees` starts with trustee 1."""

    public: PublicKey
    server: ServerKey
    trustees: tuple[TrusteeKey, ...]

    @classmethod
    def _of(cls, core: _core.TrusteeKeys) -> "TrusteeKeys":
        trustees = tuple(map(TrusteeKey, core.trustees))
        return cls(PublicKey(core.public_key), ServerKey(core.server_key), trustees)

    @classmethod
    def load(cls, folder: PathLike) -> "TrusteeKeys":
        """Reads a folder as `lutra keygen --trustees` writes it."""
        return cls._of(_core.TrusteeKeys.load(os.fspath(folder)))

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Without `force`, writes nothing if the folder has any key. With it, no earlier key stays."""
        trustees = [key._core for key in self.trustees]
        _core.TrusteeKeys(self.public._core, self.server._core, trustees).save(os.fspath(folder), force)


class _File(Stored):
    @classmethod
    def load(cls: type[_Self], path: PathLike) -> _Self:
        return cls(cls._kind.load(os.fspath(path)))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        self._core.save(os.fspath(path), force)


class Release(_File):
    """The chosen outputs of a result, and its faults, in the form that trustees can open."""

    _kind = _core.Release

    def __init__(self, core: _core.Release, many: bool = False) -> None:
        super().__init__(core)
        self._many = many

    @property
    def outputs(self) -> list[_core.Field]:
        """What approving it opens, besides the faults."""
        return list(self._core.outputs())

    def __len__(self) -> int:
        return int(self._core.records())


class Part(_File):
    """One trustee's approval of a release."""

    _kind = _core.Part

    @property
    def trustee(self) -> int:
        """From 1."""
        return int(self._core.trustee())


def release(
    key: ServerKey,
    result: Ciphertext,
    /,
    *names: str,
    progress: Callable[[float], object] | None = None,
    threads: int | None = None,
) -> Release:
    """Bootstraps the named outputs, or all, and the faults into the form that trustees can open."""
    if not isinstance(key, ServerKey):
        raise TypeError(f"release takes a ServerKey, not a {type(key).__name__}")
    core = perform(
        lambda call: call.release(key._core, result._core, names), threads=threads, progress=progress
    )
    return Release(core, result._many)


def approve(key: TrusteeKey, released: Release, /) -> Part:
    """Makes a trustee's part, which is the same every time. Look at `released.outputs` first."""
    if not isinstance(key, TrusteeKey):
        raise TypeError(f"approve takes a TrusteeKey, not a {type(key).__name__}")
    return Part(perform(lambda call: call.approve(key._core, released._core)))


def combine(released: Release, /, *parts: Part | Sequence[Part], beside: Any = None) -> Any:
    """Returns what `SecretKey.decrypt` would, from the parts of any quorum."""
    cores = [each._core for given in parts for each in ([given] if isinstance(given, Part) else given)]
    outcomes = perform(lambda call: call.combine(released._core, cores))
    return opened(outcomes, released._core, released._many, beside)
