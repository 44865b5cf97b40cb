import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import lutra


@pytest.fixture(scope="module")
def program():
    return lutra.assemble(lutra.PROGRAMS / "maximum.lasm")


def test_bytes_are_those_of_the_file(keys, program, tmp_path):
    inputs = keys.public.encrypt(program, values=[1, 2, 3, 4, 5])
    things = [keys.secret, keys.public, keys.server, program, inputs, lutra.seal(program, keys.secret)]
    for index, thing in enumerate(things):
        thing.save(tmp_path / str(index))
        data = (tmp_path / str(index)).read_bytes()
        assert bytes(thing) == thing.bytes() == data
        assert bytes(type(thing).from_bytes(memoryview(data))) == data
        for bad, cause in ((data[:-1], "truncated"), (b"", "empty"), (bytes(things[index - 1]), "is needed")):
            with pytest.raises(lutra.FileError, match=cause):
                type(thing).from_bytes(bad)


def test_pickled_things_still_work(keys, program):
    inputs = keys.secret.encrypt(program, [{"values": [1, 9, 3, 4, 5]}])
    result = lutra.run(*pickle.loads(pickle.dumps((program, keys.server, inputs))))
    again = pickle.loads(pickle.dumps(result))
    assert lutra.SecretKey.from_bytes(bytes(keys.secret)).decrypt(again) == [{"largest": 9}]
    assert again.statistics == result.statistics


def test_a_secret_key_is_copied_but_never_pickled(keys):
    for holder in (keys.secret, keys):
        with pytest.raises(TypeError, match="SecretKey cannot be pickled"):
            pickle.dumps(holder)
    assert copy.deepcopy(keys).secret.identity == copy.copy(keys.secret).identity == keys.server.identity


def test_a_trustees_key_is_as_secret_but_parts_are_pickled():
    folder = Path(__file__).parents[1] / "trustees/fixtures/1"
    data = (folder / "trustee-1.key").read_bytes()
    key = lutra.TrusteeKey.from_bytes(data)
    assert bytes(key) == data
    with pytest.raises(TypeError, match="TrusteeKey cannot be pickled"):
        pickle.dumps(key)
    release = lutra.Release.load(folder / "result.release")
    opening = release, lutra.approve(key, release), lutra.Part.load(folder / "2.part")
    assert lutra.combine(*pickle.loads(pickle.dumps(opening))) == {"x": 183}


def test_only_the_server_needs_other_packages():
    def without_packages(*words):
        return subprocess.run(
            [sys.executable, "-B", "-S", *words], capture_output=True, text=True, timeout=60
        )

    assert without_packages("-c", "import lutra; print(lutra.Client.__name__)").stdout == "Client\n"
    ended = without_packages("-m", "lutra.serve", "--programs=.", "--data=.", "--token-file=.")
    assert ended.returncode == 1 and "pip install 'lutra[serve]'" in ended.stderr
