from pathlib import Path

import pytest

import lutra

FIXTURES = Path(__file__).parents[1] / "trustees" / "fixtures" / "1"


def test_a_quorum_opens_a_renamed_value(tmp_path: Path) -> None:
    keys = lutra.keygen(trustees=3, quorum=2)
    assert keys.server.quorum == (2, 3)
    first, second = lutra.assemble(source=".state u8 a, b"), lutra.assemble(source=".state u8 a, c")
    stored = lutra.run(first, keys.server, keys.public.encrypt(first, a=1, b=228))
    result = lutra.run(second, keys.server, stored.pick("a", c="b"))
    fractions: list[float] = []
    released = lutra.release(keys.server, result, "c", progress=fractions.append)
    assert ([field.name for field in released.outputs], len(released), fractions[-1]) == (["c"], 1, 1.0)
    parts = [lutra.approve(key, released) for key in keys.trustees]
    assert lutra.combine(released, parts[2], parts[0]) == {"c": 228}
    with pytest.raises(lutra.InputError, match="no value named 'b'"):
        lutra.release(keys.server, result, "b")

    keys.save(tmp_path)
    assert not (tmp_path / "secret.key").exists()
    loaded = lutra.TrusteeKeys.load(tmp_path)
    assert bytes(lutra.approve(loaded.trustees[1], released)) == bytes(parts[1])
    with pytest.raises(lutra.FileError, match="already exists"):
        keys.save(tmp_path)


def test_the_commands_files_open() -> None:
    released = lutra.Release.from_bytes((FIXTURES / "result.release").read_bytes())
    first = lutra.approve(lutra.TrusteeKey.load(FIXTURES / "trustee-1.key"), released)
    third = lutra.Part.load(FIXTURES / "3.part")
    assert (first.trustee, third.trustee) == (1, 3)
    assert lutra.combine(released, [first, third]) == {"x": 183}
    with pytest.raises(lutra.FileError, match="too few parts"):
        lutra.combine(released, first)
    with pytest.raises(lutra.FileError, match="trustee 3 is given twice"):
        lutra.combine(released, third, third)


@pytest.mark.parametrize(("trustees", "quorum"), [(3, 1), (3, 4), (10, 2), (-3, 2)])
def test_an_impossible_quorum_is_refused(trustees: int, quorum: int) -> None:
    with pytest.raises(lutra.InputError, match="quorum"):
        lutra.keygen(trustees=trustees, quorum=quorum)
