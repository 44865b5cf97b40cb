import pytest
from harness import CHURN, PATIENCE, Server, churned, refused, until

import lutra


def test_a_retry_does_no_work_twice(alice, keys):
    program = alice.program("maximum")
    inputs = keys.secret.encrypt(program, values=[5, 4, 3, 2, 1])
    job = alice.submit(program, inputs, idempotency_key="once")
    count = len(alice.jobs())
    assert alice.submit(program, inputs, idempotency_key="once").id == job.id
    first, second = job.result(timeout=PATIENCE), alice.run(program, inputs, idempotency_key="once")
    assert keys.secret.decrypt(first) == {"largest": 5}
    assert first.statistics["seconds"] == second.statistics["seconds"] and len(alice.jobs()) == count
    other = keys.secret.encrypt(program, values=[1] * 5)
    refused(409, "another request", alice.submit, program, other, idempotency_key="once")
    job.delete()
    refused(404, "no job", job.status)


def test_a_long_job_is_polled_and_cancelled_and_holds_up_no_request(shared, alice, keys):
    churn, copy = alice.program("churn"), alice.program("copy")
    job = alice.submit(churn, keys.secret.encrypt(churn, CHURN), turns=400)
    behind = [alice.submit(copy, keys.secret.encrypt(copy, x=x)) for x in range(4)]
    assert 0 < until(lambda: job.status()["progress"]) < 1
    refused(0, "still running", job.result, timeout=0)
    assert keys.secret.decrypt(alice.run(copy, keys.secret.encrypt(copy, x=9))) == {"y": 9}
    behind.pop().cancel()
    assert job.status()["state"] == "running"
    job.cancel()
    refused(409, "cancelled", job.result)
    results = [each.result(timeout=PATIENCE) for each in behind]
    assert [keys.secret.decrypt(result)["y"] for result in results] == [0, 1, 2]
    assert results[0].statistics["requests"] == 3
    assert not list((shared.data / "checkpoints").iterdir())


def has_saved_work(server):
    """A checkpoint with no ciphertext in it yet is a few hundred bytes."""
    return any(path.stat().st_size > 4000 for path in (server.data / "checkpoints").glob("*.checkpoint"))


@pytest.mark.parametrize("end", [Server.kill, pytest.param(Server.terminate, marks=pytest.mark.full)])
def test_what_was_accepted_outlives_the_process(tmp_path, keys, end):
    with Server(tmp_path, "--checkpoint-seconds", 0.2, "--max-wait-seconds", 0.001) as server:
        alice = server.client()
        alice.add_key(keys.server)
        churn, copy = alice.program("churn"), alice.program("copy")
        collection = alice.open_collection(copy, keys.server, ["x"] * 2)
        server.client(collection.tokens[0]).provide(keys.public.encrypt(copy, x=8))
        inputs = keys.secret.encrypt(churn, CHURN)
        long = alice.submit(churn, inputs, turns=40, idempotency_key="long")
        queued = alice.submit(copy, keys.secret.encrypt(copy, x=6))
        until(lambda: has_saved_work(server))
        end(server)

        alice = server.start().client()
        assert alice.keys() == [keys.server.identity]
        assert alice.submit(churn, inputs, turns=40, idempotency_key="long").id == long.id
        assert keys.secret.decrypt(alice.job(long.id).result(timeout=PATIENCE)) == churned(40)
        assert alice.job(long.id).status()["resumed"]
        assert keys.secret.decrypt(alice.job(queued.id).result(timeout=PATIENCE)) == {"y": 6}
        server.client(collection.tokens[1]).provide(keys.public.encrypt(copy, x=9))
        assert keys.secret.decrypt(alice.run(copy, collection)) == [{"y": 8}, {"y": 9}]

        assert server.ask("POST", "/programs/churn/runs", bytes(inputs) + b'{"turns": 2}')[0] == 202
        count, seen = len(alice.jobs()), []
        assert keys.secret.decrypt(alice.run(churn, inputs, turns=2, progress=seen.append)) == churned(2)
        assert seen[-1] == 1 and len(alice.jobs()) == count
    assert "Traceback" not in server.log()


def test_a_job_whose_program_has_gone_fails_with_the_cause(tmp_path, keys):
    with Server(tmp_path) as server:
        alice = server.client()
        alice.add_key(keys.server)
        job = alice.submit("churn", keys.secret.encrypt(alice.program("churn"), CHURN), turns=400)
        server.terminate()
        (server.programs / "churn.lasm").unlink()
        refused(422, "no program 'churn.lasm'", server.start().client().job(job.id).result, timeout=PATIENCE)


def test_a_bad_address_is_an_error():
    for url in ("127.0.0.1:8700", "http://127.0.0.1:port"):
        with pytest.raises(lutra.InputError, match="127.0.0.1"):
            lutra.Client(url, token="token")
