"""Making keys."""

from collections.abc import Sequence
from typing import overload

from . import _core
from ._call import perform
from ._keys import Keys, PublicKey, SecretKey, ServerKey
from ._trustees import TrusteeKeys


@overload
def keygen(backends: Sequence[str] = (), *, threads: int | None = None) -> Keys: ...
@overload
def keygen(
    backends: Sequence[str] = (), *, trustees: int, quorum: int, threads: int | None = None
) -> TrusteeKeys: ...
def keygen(
    backends: Sequence[str] = (),
    *,
    trustees: int | None = None,
    quorum: int | None = None,
    threads: int | None = None,
) -> Keys | TrusteeKeys:
    """Makes a new set of keys, for `lhe` and any other `backends`.

    With `trustees` there is no secret key, and any `quorum` of them can open what the server releases.
    """
    if trustees is None and quorum is None:
        secret, public, server = perform(lambda call: call.keygen(list(backends)), threads=threads)
        return Keys(SecretKey(secret), PublicKey(public), ServerKey(server))
    if trustees is None or quorum is None:
        raise TypeError("trustees and quorum go together")
    if min(trustees, quorum) < 0:
        raise _core.InputError("trustees and quorum cannot be negative")
    return TrusteeKeys._of(perform(lambda call: call.deal(trustees, quorum, list(backends)), threads=threads))
