"""A real server process on loopback, in a folder of its own."""

import http.client
import json
import re
import select
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

import lutra

ALICE, BOB = "alice-token", "bob-token"
PATIENCE = 240
SOURCES = {
    "copy.lasm": ".input u8 x\n.output u8 y\nld r0, x\nst y, r0\n",
    "scale.lasm": """.input u8 x\n.public u8 by\n.output u16 y
        ld r0, x\nassert r0\nld r1, by\nmulw w0, r0, r1\nst y, w0\n""",
    "churn.lasm": """.input u8 x\n.input u8 y\n.input u8 z\n.public u16 turns\n.output u8 a
        ld r0, x\nld r1, y\nld r2, z\nld w1, turns
        1: mul r3, r0, r1\nxor r3, r3, r2\nmov r0, r1\nmov r1, r2\nror r2, r3, 3
        add w0, w0, 1\nblt w0, w1, 1b\nst a, r2\n""",
    "refused.lasm": '.input u8 x\nrefuse "not today" ; PROPRIETARY\n',
    "broken.lasm": "this is not assembly\n",
    "twin.lasm": ".output u8 y\nmov r0, 7\nst y, r0\n",
}
SAMPLES = ["auction.lasm", "ballot.lasm", "bubble_sort.lasm", "maximum.lasm"]
CHURN = {"x": 3, "y": 5, "z": 11}


def until(condition):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def refused(status, cause, call, *arguments, **named):
    with pytest.raises(lutra.Error, match=cause) as caught:
        call(*arguments, **named)
    assert caught.value.status == status


def churned(turns):
    return lutra.simulate(lutra.assemble(SOURCES["churn.lasm"]), CHURN, turns=turns)


class Server:
    def __init__(self, folder, *flags):
        self.folder, self.data, self.programs = folder, folder / "data", folder / "programs"
        self.programs.mkdir()
        for name, source in SOURCES.items():
            (self.programs / name).write_text(source)
        for name in SAMPLES:
            shutil.copy(lutra.PROGRAMS / name, self.programs)
        lutra.assemble(self.programs / "twin.lasm").save(self.programs / "twin.lobj")
        (folder / "tokens").write_text(f"\ufeff{ALICE}\r\n\r\n# a comment\r\n {BOB} ", encoding="utf-8")
        self.command = [sys.executable, "-B", "-m", "lutra.serve", "--programs", "programs", "--data", "data"]
        self.command += ["--token-file", "tokens", "--port", "0", "--threads", "2", *map(str, flags)]

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout as output:
            line = output.readline() if select.select([output], [], [], PATIENCE)[0] else ""
        if not line.startswith("Serving"):
            self.kill()
            pytest.fail(self.log())
        self.url = line.split()[-1]
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    __enter__ = start

    def __exit__(self, *_):
        self.kill()

    def log(self):
        return (self.folder / "log").read_text()

    def resident_megabytes(self):
        with open(f"/proc/{self.process.pid}/status") as status:
            return int(re.search(r"VmRSS:\s*(\d+)", status.read())[1]) * 1024 / 1e6

    def client(self, token=ALICE, **options):
        return lutra.Client(self.url, token=token, timeout=PATIENCE, **options)

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)

    def begin(self, method, path, length, token=ALICE):
        """A request whose body is still to be sent."""
        connection = self.connect()
        connection.putrequest(method, path)
        connection.putheader("Authorization", f"Bearer {token}")
        connection.putheader("Content-Length", str(length))
        connection.endheaders()
        return connection

    def ask(self, method, path, body=None, token=ALICE):
        """The status, and the body as JSON if it is that."""
        connection = self.connect()
        connection.request(method, path, body, {"Authorization": f"Bearer {token}"} if token else {})
        response = connection.getresponse()
        body = response.read()
        connection.close()
        is_json = body and response.headers["Content-Type"] == "application/json"
        return response.status, json.loads(body) if is_json else body
