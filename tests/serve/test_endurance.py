"""With `-s`, these print the figures in docs/serve.md."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PATIENCE, Server

import lutra

pytestmark = pytest.mark.full


def test_memory_is_flat_over_requests(tmp_path, keys):
    with Server(tmp_path) as server, ThreadPoolExecutor(4) as pool:
        alice = server.client()
        alice.add_key(keys.server)
        copy = alice.program("copy")

        def ask(number):
            result = alice.run(copy, keys.secret.encrypt(copy, x=number % 256))
            return keys.secret.decrypt(result) == {"y": number % 256}

        sizes = []
        for _ in range(10):
            assert all(pool.map(ask, range(500)))
            sizes.append(round(server.resident_megabytes(), 1))
        print("MB after each 500 requests:", sizes)
        assert sizes[-1] - sizes[1] < 5


def test_memory_is_flat_over_more_keys_than_may_be_loaded(tmp_path):
    with Server(tmp_path, "--max-loaded-keys", 2) as server:
        alice, secrets, sizes = server.client(), [], [round(server.resident_megabytes())]
        copy = alice.program("copy")
        for turn in range(18):
            if turn < 6:
                keys = lutra.keygen()
                alice.add_key(keys.server)
                secrets.append(keys.secret)
            secret = secrets[turn % 6]
            assert secret.decrypt(alice.run(copy, secret.encrypt(copy, x=turn))) == {"y": turn}
            sizes.append(round(server.resident_megabytes()))
        print("MB at the start, and after each of six keys three times over:", sizes)
        assert max(sizes) < sizes[2] + (sizes[1] - sizes[0]) / 2


def test_nothing_accepted_is_lost_to_kill_9_under_load(tmp_path, keys):
    chance, jobs, given, added = random.Random(1), {}, set(), set()
    spare = [lutra.keygen().server for _ in range(3)]
    with Server(tmp_path, "--max-queue", 10_000) as server:
        server.client().add_key(keys.server)
        copy = server.client().program("copy")
        collection = server.client().open_collection(copy, keys.server, ["x"] * 2000)
        numbers = iter(range(2000))

        def submit(client):
            x = chance.randrange(256)
            jobs[client.submit(copy, keys.secret.encrypt(copy, x=x)).id] = x

        def provide(_):
            if (number := next(numbers, None)) is not None:
                server.client(collection.tokens[number]).provide(keys.public.encrypt(copy, x=number % 256))
                given.add(number)

        def add_key(client):
            added.add(client.add_key(spare[len(added) % len(spare)]))

        def load(action):
            client, deadline = server.client(), time.monotonic() + 10
            with contextlib.suppress(lutra.ServerError):
                while time.monotonic() < deadline:
                    action(client)

        for _ in range(5):
            with ThreadPoolExecutor(5) as pool:
                loads = [pool.submit(load, action) for action in (submit, submit, provide, provide, add_key)]
                time.sleep(chance.uniform(2, 4))
                server.kill()
            for each in loads:
                each.result()
            server.start()

        alice = server.client()
        print(f"accepted over five kills: {len(added)} keys, {len(given)} inputs, {len(jobs)} jobs")
        assert added and given and jobs
        assert added <= set(alice.keys()) and len(list((server.data / "keys").iterdir())) == len(alice.keys())
        for identity in added:
            alice.run("twin.lasm", server_key=identity)
        for identifier, x in jobs.items():
            assert keys.secret.decrypt(alice.job(identifier).result(timeout=PATIENCE)) == {"y": x}
        kept = sorted(set(range(2000)) - set(alice.collection(collection.id).status()["missing"]))
        assert given <= set(kept)
        assert keys.secret.decrypt(alice.run(copy, collection)) == [{"y": number % 256} for number in kept]
