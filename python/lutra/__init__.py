"""Runs programs in C, C++ or assembly on encrypted data.

program, keys = lutra.assemble("max.lasm"), lutra.keygen()
inputs = keys.secret.encrypt(program, v=[1, 2, 3])
keys.secret.decrypt(lutra.run(program, keys.server, inputs))   # {"best": 3}
"""

from ._client import Client, Collection, Job, RemoteProgram
from ._connection import ServerError
from ._core import Error, Field, FileError, InputError, LateError, ProgramError, version
from ._keygen import keygen
from ._keys import Ciphertext, Keys, PublicKey, SecretKey, ServerKey
from ._machine import cost, cycles, run, seal, simulate
from ._program import PROGRAMS, Program, SealedProgram, Table, assemble, compile
from ._trustees import Part, Release, TrusteeKey, TrusteeKeys, approve, combine, release
from ._values import Fault

__version__ = version()
__all__ = [
    "PROGRAMS",
    "Ciphertext",
    "Client",
    "Collection",
    "Error",
    "Fault",
    "Field",
    "FileError",
    "InputError",
    "Job",
    "Keys",
    "LateError",
    "Part",
    "Program",
    "ProgramError",
    "PublicKey",
    "Release",
    "RemoteProgram",
    "SealedProgram",
    "SecretKey",
    "ServerError",
    "ServerKey",
    "Table",
    "TrusteeKey",
    "TrusteeKeys",
    "approve",
    "assemble",
    "combine",
    "compile",
    "cost",
    "cycles",
    "keygen",
    "release",
    "run",
    "seal",
    "simulate",
]
