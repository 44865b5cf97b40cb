import subprocess

import pytest
from harness import ALICE, BOB, CHURN, PATIENCE, Server, refused, until

import lutra


@pytest.fixture
def one(alice, keys):
    """The bytes of a good input to `copy`. Whatever the test does, the server must then still run it."""
    inputs = keys.secret.encrypt(alice.program("copy"), x=41)
    yield bytes(inputs)
    assert keys.secret.decrypt(alice.run("copy", inputs)) == {"y": 41}


def flipped(data):
    return data[:100] + bytes([data[100] ^ 1]) + data[101:]


def test_bad_bodies_get_their_cause(shared, alice, keys, one):
    wide = keys.secret.encrypt(lutra.assemble(source=".input u16 x"), x=1)
    for path, body, cause in [
        ("copy/runs", one[:-1], "truncated"),
        ("copy/runs", one[:20], "truncated"),
        ("copy/jobs", one[: len(one) // 2], "truncated"),
        ("copy/runs", flipped(one), "checksum"),
        ("copy/runs", one + b"\xff\x00", "as JSON"),
        ("copy/runs", one + one, "given twice"),
        ("copy/runs", bytes(wide), "u16 x"),
        ("copy/runs", bytes(keys.public), "not an encrypted input"),
        ("copy/runs", bytes(lutra.assemble(source=".input u8 x")), "not an encrypted input"),
        ("copy/runs?fold=true", one, "needs a .state"),
        ("copy/runs?fold=perhaps", one, "fold"),
        ("copy/runs?flod=true", one, "no option 'flod'"),
        ("copy/runs?key=00", one, "one key"),
        ("churn/jobs", one + b'{"turns": 1}', "no file gives the input y"),
        ("scale/runs", one, "by"),
        ("scale/runs", one + b'{"by": 256}', "256"),
        ("scale/runs", one + b'{"by": 1, "by": 2}', "twice"),
        ("scale/runs", one + b'{"by": "\\ud800"}', "as JSON"),
        ("scale/runs", one + b'{"by": 1, "columns": "tokens"}', "columns"),
        ("scale/runs", one + b'"tokens"', "expected an object"),
        ("scale/runs", one + b"[" * 100_000, "as JSON"),
        ("refused/runs", one, "not today"),
    ]:
        status, answer = shared.ask("POST", f"/programs/{path}", body)
        assert status == 422 and cause in answer["detail"], (path, answer)
        assert str(shared.folder) not in answer["detail"] and "PROPRIETARY" not in answer["detail"]


def test_a_bad_key_leaves_the_good_one(shared, keys, one):
    key = bytes(keys.server)
    for body, cause in [
        (key[:100_000], "the server key: the file is truncated"),
        (flipped(key), "checksum"),
        (key + b"\n", "past the end"),
        (b"", "not a Lutra file"),
        (one, "not a server key"),
    ]:
        status, answer = shared.ask("POST", "/keys", body)
        assert status == 422 and cause in answer["detail"]
    cut = shared.begin("POST", "/keys", len(key))
    cut.send(key[:100_000])
    until(lambda: len(list((shared.data / "keys").iterdir())) == 2)
    cut.close()
    until(lambda: len(list((shared.data / "keys").iterdir())) == 1)


def test_a_secret_is_never_sent_nor_kept(shared, alice, keys, one):
    provider = alice.open_collection("copy", keys.server, ["x"]).tokens[0]
    for call in (alice.add_key, alice.provide, lambda secret: alice.run("copy", secret)):
        with pytest.raises(lutra.InputError, match="SecretKey"):
            call(keys.secret)
    with pytest.raises(lutra.InputError, match="secret"):
        alice.run("copy", x=1)
    secret = bytes(keys.secret)
    for method, path, body, token in [
        ("POST", "/keys", secret, ALICE),
        ("POST", "/programs/copy/jobs", one + secret, ALICE),
        ("PUT", "/input", secret, provider),
    ]:
        status, answer = shared.ask(method, path, body, token)
        assert status == 422 and "secret key" in answer["detail"]
    assert not any(secret[-64:] in path.read_bytes() for path in shared.data.rglob("*") if path.is_file())


def test_a_token_sees_only_its_own(shared, alice, keys, one):
    inputs, bob = lutra.Ciphertext.from_bytes(one), shared.client(BOB)
    job, collection = alice.submit("copy", inputs), alice.open_collection("copy", keys.server, ["x"])
    assert bob.keys() == bob.jobs() == bob.collections() == []
    refused(404, "no server key", bob.run, "copy", inputs)
    refused(404, "no server key", bob.remove_key, keys.server)
    refused(404, "no server key", bob.open_collection, "copy", keys.server, ["x"])
    refused(404, "no collection", bob.run, "copy", bob.collection(collection.id))
    for action in ("status", "result", "cancel", "delete"):
        refused(404, "no job", getattr(bob.job(job.id), action))
    for action in ("status", "close", "delete"):
        refused(404, "no collection", getattr(bob.collection(collection.id), action))
    assert keys.secret.decrypt(job.result(timeout=PATIENCE)) == {"y": 41}
    assert collection.status()["open"]


def test_the_command_says_what_stops_it(shared, tmp_path):
    (tmp_path / "spaced").write_text("good\nalice secret\n")
    (tmp_path / "blank").write_text("# none yet\n")
    for flags, cause in [
        ([], "another server is using this folder"),
        (["--token-file", tmp_path / "spaced"], "spaced:2: a token is printable ASCII with no spaces"),
        (["--token-file", tmp_path / "blank"], "it has no token"),
    ]:
        ended = subprocess.run(
            shared.command + flags, cwd=shared.folder, capture_output=True, text=True, timeout=PATIENCE
        )
        assert ended.returncode == 1 and cause in ended.stderr


def test_limits(tmp_path, keys):
    other, size = lutra.keygen(), len(bytes(keys.server)) / 1e6
    limits = {"body-mb": 0.5, "key-mb": size + 1, "stored-mb": size + 0.2, "queue": 2, "loaded-keys": 1}
    limits |= {"seconds": 1000, "providers": 3}
    with Server(tmp_path, *(f"--max-{name}={value}" for name, value in limits.items())) as server:
        alice, bob = server.client(), server.client(BOB)
        alice.add_key(keys.server)
        bob.add_key(other.server)
        copy, churn = alice.program("copy"), alice.program("churn")
        inputs, bobs = keys.secret.encrypt(copy, x=1), other.secret.encrypt(copy, x=2)
        assert keys.secret.decrypt(alice.run(copy, inputs)) == {"y": 1}
        refused(404, "no server key", alice.run, copy, bobs)

        for path, length in (("/programs/copy/runs", 500_001), ("/keys", 10**12)):
            assert server.begin("POST", path, length).getresponse().status == 413
        assert server.ask("POST", "/programs/copy/runs", iter([b" " * 100_000] * 6))[0] == 413
        refused(413, "for a token", alice.add_key, other.server)
        refused(413, "for a token", alice.submit, copy, keys.secret.encrypt(copy, [{"x": 1}] * 2000))
        refused(422, "from 1 to 3 providers", alice.open_collection, copy, keys.server, ["x"] * 4)
        refused(
            422, "the limit is 1000 s", alice.run, churn, keys.secret.encrypt(churn, [CHURN] * 500), turns=400
        )

        held = [server.begin("POST", "/programs/copy/runs", 10) for _ in range(2)]
        until(lambda: server.ask("POST", "/programs/copy/runs")[0] == 429)
        assert other.secret.decrypt(bob.run(copy, bobs)) == {"y": 2}
        for connection in held:
            connection.close()
        until(lambda: server.ask("POST", "/programs/copy/runs")[0] == 422)

        jobs = [alice.submit(churn, keys.secret.encrypt(churn, CHURN), turns=400) for _ in range(2)]
        refused(429, "2 unfinished jobs", alice.submit, copy, inputs)
        until(lambda: jobs[0].status()["progress"])
        refused(429, "loaded keys", bob.run, copy, bobs)
        refused(409, "needs this key", alice.remove_key, keys.server)
        for job in reversed(jobs):
            job.delete()
        assert other.secret.decrypt(bob.submit(copy, bobs).result(timeout=PATIENCE)) == {"y": 2}
        alice.remove_key(keys.server)
        assert alice.keys() == [] and len(list((server.data / "keys").iterdir())) == 1
    assert "Traceback" not in server.log()
