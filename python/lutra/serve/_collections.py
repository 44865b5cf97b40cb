"""Collections: one input from each of several providers."""

import json
import re
import secrets
import sqlite3
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._program import Program
from ._catalogue import Catalogue
from ._database import ROW_BYTES, Database
from ._keys import KeyStore
from ._limits import Refusal
from ._orders import read_files
from ._tokens import digest_of


def _elements_by_name(program: Program) -> dict[str, set[str]]:
    """The secret elements that each name stands for: `m`, `m[1]` and `m[1][2]` all hold `m[1][2]`."""
    table: dict[str, set[str]] = {}
    for field in program._core.secret_inputs():
        for element in _core.element_names(field):
            for name in {field.name, *(element[: end.start()] for end in re.finditer(r"[\[.]|$", element))}:
                table.setdefault(name, set()).add(element)
    return table


def _elements(table: dict[str, set[str]], names: Sequence[str]) -> frozenset[str]:
    if unknown := [name for name in names if name not in table]:
        raise Refusal(422, f"{unknown[0]!r} is not a secret input of the program, nor a part of one")
    return frozenset().union(*(table[name] for name in set(names)))


class Collections:
    def __init__(self, database: Database, catalogue: Catalogue, keys: KeyStore, most_providers: int) -> None:
        self._database = database
        self._catalogue = catalogue
        self._keys = keys
        self._most_providers = most_providers

    def open(self, owner: str, name: str, key: str, providers: Sequence[Sequence[str]]) -> dict[str, Any]:
        """Providers that all give the same are a record each. Otherwise they are parts of one record."""
        name, program = self._catalogue.find(name)
        self._keys.require(owner, key)
        if not 0 < len(providers) <= self._most_providers:
            raise Refusal(422, f"a collection has from 1 to {self._most_providers} providers")
        if not all(providers):
            raise Refusal(422, "each provider must have something to give")
        table, kinds = _elements_by_name(program), {frozenset(names) for names in providers}
        as_records = len(kinds) == 1
        taken: set[str] = set()
        for names in providers[:1] if as_records else providers:
            part = _elements(table, names)
            if shared := part & taken:
                raise Refusal(422, f"two providers give {min(shared)}; all must give the same, or none share")
            taken |= part
        identifier, tokens = secrets.token_hex(16), [secrets.token_hex(24) for _ in providers]
        with self._database.transaction():
            self._database.require_room(owner, ROW_BYTES * len(providers))
            self._database.insert(
                "collections",
                id=identifier,
                owner=owner,
                program=name,
                key=key,
                providers=len(providers),
                as_records=as_records,
            )
            for position, (token, names) in enumerate(zip(tokens, providers, strict=True)):
                self._database.insert(
                    "providers",
                    token=digest_of(token),
                    collection=identifier,
                    position=position,
                    names=json.dumps(sorted(set(names))),
                )
        return {**self.status(owner, identifier), "tokens": tokens}

    def find(self, owner: str, identifier: str) -> sqlite3.Row:
        rows = self._database.rows("SELECT * FROM collections WHERE owner = ? AND id = ?", owner, identifier)
        if not rows:
            raise Refusal(404, f"this token has no collection {identifier!r}")
        return rows[0]

    def status(self, owner: str, identifier: str) -> dict[str, Any]:
        row = self.find(owner, identifier)
        given = {
            file[0] for file in self._database.rows("SELECT name FROM files WHERE holder = ?", identifier)
        }
        return {
            **{name: row[name] for name in ("id", "program", "key", "providers")},
            "open": bool(row["is_open"]),
            "missing": [position for position in range(row["providers"]) if position not in given],
        }

    def statuses(self, owner: str) -> list[dict[str, Any]]:
        with self._database.lock:
            rows = self._database.rows("SELECT id FROM collections WHERE owner = ? ORDER BY rowid", owner)
            return [self.status(owner, row[0]) for row in rows]

    def close(self, owner: str, identifier: str) -> None:
        self.find(owner, identifier)
        self._database.rows("UPDATE collections SET is_open = 0 WHERE id = ?", identifier)

    def delete(self, owner: str, identifier: str) -> None:
        with self._database.transaction():
            self.find(owner, identifier)
            self._database.require_idle(owner, "collection", identifier)
            self._database.remove_files(identifier)
            self._database.rows("DELETE FROM collections WHERE id = ?", identifier)

    def provider(self, digest: str) -> sqlite3.Row | None:
        """With its collection's columns."""
        rows = self._database.rows(
            "SELECT * FROM providers JOIN collections ON collection = id WHERE token = ?", digest
        )
        return rows[0] if rows else None

    def provide(self, provider: sqlite3.Row, body: bytes) -> None:
        """One provider's file must not be able to count twice, or to make the run be refused."""
        files, rest = read_files(body)
        if len(files) != 1 or rest:
            raise Refusal(422, "the body must be one encrypted input file")
        owner, identifier, names = provider["owner"], provider["id"], json.loads(provider["names"])
        program = self._catalogue.find(provider["program"])[1]
        with self._keys.use(owner, provider["key"]) as key:
            given = set(_core.elements_given(program._core, key._core, files[0][1]))
        wanted = _elements(_elements_by_name(program), names)
        if given != wanted:
            wrong = f"also gives {min(given - wanted)}" if given - wanted else f"lacks {min(wanted - given)}"
            raise Refusal(422, f"this token is for {', '.join(names)}, but the file {wrong}")
        with self._database.transaction():
            earlier = self._database.file(identifier, provider["position"])
            if earlier == body:
                return
            if earlier is not None:
                raise Refusal(409, "this token has already given its input")
            if not self.find(owner, identifier)["is_open"]:
                raise Refusal(409, "the collection is closed")
            self._database.require_room(owner, len(body))
            self._database.add_file(owner, identifier, provider["position"], body)

    def inputs(self, owner: str, identifier: str) -> list[_core.Ciphertext]:
        """What has been given so far, in the providers' order."""
        collection = self.find(owner, identifier)
        files = [
            _core.Ciphertext.from_bytes(data, f"provider {position}")
            for position in range(collection["providers"])
            if (data := self._database.file(identifier, position)) is not None
        ]
        if not files:
            raise Refusal(422, "no provider has given an input to the collection")
        return [_core.concatenate(files)] if collection["as_records"] else files
