"""What can be turned into the bytes of its file, and back."""

import builtins
from typing import Any, ClassVar, NoReturn, TypeVar

_Self = TypeVar("_Self", bound="Stored")


class Stored:
    _kind: ClassVar[Any]

    def __init__(self, core: Any) -> None:
        self._core = core

    @classmethod
    def from_bytes(cls: type[_Self], data: builtins.bytes | bytearray | memoryview, name: str = "") -> _Self:
        """Raises `FileError` for bytes that are damaged or of another kind, and calls them `name`."""
        whole = data if isinstance(data, builtins.bytes) else memoryview(data).tobytes()
        return cls(cls._kind.from_bytes(whole, name or f"<{cls.__name__.lower()}>"))

    def bytes(self) -> builtins.bytes:
        """What `save` writes."""
        return self._core.to_bytes()

    __bytes__ = bytes

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_core"}
        return type(self).from_bytes, (self.bytes(),), state

    def __copy__(self: _Self) -> _Self:
        """The library's object never changes, so copies share it."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __deepcopy__(self: _Self, memo: object) -> _Self:
        return self.__copy__()


class Secret(Stored):
    """Pickles go to caches, queues and other processes unasked, so it stays out of them."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} cannot be pickled; use save() or bytes() if you mean to copy it"
        )
