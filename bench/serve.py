#!/usr/bin/env python3
"""Times lutra-serve on loopback: what a request adds to a run, and what sixteen clients gain on one.

It needs the module and its `serve` packages, and takes under a minute.
"""

import random
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import lutra

PAIRS = 40
CLIENTS = 16
LOAD_SECONDS = 8
COPY = ".input u8 values[5]\n.output u8 first\nld r0, values[0]\nst first, r0\n"


@contextmanager
def served(sources: dict[str, str]) -> Iterator[lutra.Client]:
    with tempfile.TemporaryDirectory() as name:
        folder, token = Path(name), secrets.token_hex(16)
        (folder / "tokens").write_text(token)
        for program, source in sources.items():
            (folder / f"{program}.lasm").write_text(source)
        flags = [
            f"--programs={folder}",
            f"--data={folder / 'data'}",
            f"--token-file={folder / 'tokens'}",
            "--port=0",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "lutra.serve", *flags], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                yield lutra.Client(server.stdout.readline().split()[-1], token=token, timeout=60)
            finally:
                server.terminate()


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def report_overhead(client: lutra.Client, keys: lutra.Keys, name: str, source: str) -> None:
    """The two take turns, so that a drift in the machine's speed falls on both."""
    local, remote = lutra.assemble(source), client.program(name)
    inputs = keys.secret.encrypt(remote, values=[200, 3, 77, 3, 255])
    calls = partial(lutra.run, local, keys.server, inputs), partial(client.run, remote, inputs)
    pairs = [[milliseconds(call) for call in calls] for _ in range(PAIRS + 1)][1:]
    here, there = map(statistics.median, zip(*pairs, strict=True))
    print(f"{name}: {here:.1f} ms in process, {there:.1f} ms served, {there - here:+.1f} ms (medians)")


def sorts_per_second(client: lutra.Client, keys: lutra.Keys, clients: int) -> float:
    """Each client has a thread and a connection, and encrypts, waits and checks before it asks again."""
    program, start = client.program("bubble_sort"), time.perf_counter()

    def ask(seed: int) -> int:
        chance, count = random.Random(seed), 0
        while time.perf_counter() - start < LOAD_SECONDS:
            values = list(chance.randbytes(5))
            answer = keys.secret.decrypt(client.run(program, keys.secret.encrypt(program, values=values)))
            if answer != {"sorted": sorted(values)}:
                sys.exit(f"wrong answer: {values} gave {answer}")
            count += 1
        return count

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(ask, range(clients))) / (time.perf_counter() - start)


def main() -> None:
    sources = {name: (lutra.PROGRAMS / f"{name}.lasm").read_text() for name in ("maximum", "bubble_sort")}
    sources = {"copy": COPY, **sources}
    keys = lutra.keygen()
    with served(sources) as client:
        client.add_key(keys.server)
        for name, source in sources.items():
            report_overhead(client, keys, name, source)
        one, many = (sorts_per_second(client, keys, clients) for clients in (1, CLIENTS))
        print(f"bubble_sort: {one:.1f}/s for one client, {many:.1f}/s for {CLIENTS}: {many / one:.2f} times")


if __name__ == "__main__":
    main()
