import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ALICE, CHURN, PATIENCE, SOURCES, Server, churned, refused

import lutra
from lutra import _core
from lutra._values import bind


def test_a_client_gets_the_interface_and_a_result(alice, keys):
    program = pickle.loads(pickle.dumps(alice.program("maximum")))
    assert [repr(field) for field in program.inputs] == ["u8 values[5]"]
    assert b"next:" in bytes(lutra.assemble(lutra.PROGRAMS / "maximum.lasm"))
    assert b"next:" not in bytes(program)
    result = alice.run(program, keys.secret.encrypt(program, values=[1, 2, 9, 3, 4]))
    assert keys.secret.decrypt(result) == {"largest": 9}
    assert result.statistics["cmuxes"] > 0 and "lines" not in result.statistics


def test_programs_go_by_their_file_names(shared, alice, keys):
    assert {"copy", "twin.lasm", "twin.lobj"} <= set(alice.programs())
    assert "broken" not in alice.programs() and "broken.lasm:1" in shared.log()
    assert keys.secret.decrypt(alice.run("twin.lobj", server_key=keys.server)) == {"y": 7}
    refused(422, "must name its key", alice.run, "twin.lobj")
    refused(422, "twin.lasm or twin.lobj", alice.program, "twin")
    refused(404, "did not build", alice.program, "broken")
    for name in ("../tokens", "..", str(shared.programs / "copy.lasm"), "copy\0"):
        refused(404, "(?i)no program|not found", alice.program, name)


def test_public_values_records_faults_and_stored_results(alice, keys, tmp_path):
    scale = alice.program("scale")
    (tmp_path / "by.csv").write_text("by\n2\n3\n4\n")
    inputs = keys.public.encrypt(scale, [{"x": 100}, {"x": 0}, {"x": 200}])
    first, fault, last = keys.secret.decrypt(alice.run(scale, inputs, public=tmp_path / "by.csv"))
    assert (first, fault.line, last) == ({"y": 200}, 5, {"y": 800})
    assert keys.secret.decrypt(alice.run(scale, keys.secret.encrypt(scale, [{"x": 3}]), by=5)) == [{"y": 15}]

    ballot = alice.program("ballot")
    tally = keys.secret.encrypt(ballot, tally=[0, 0, 0, 0], partial=True)
    for _ in range(2):
        tally = alice.run(ballot, tally, keys.public.encrypt(ballot, choice=2, partial=True))
    assert keys.secret.decrypt(tally) == {"tally": [0, 0, 2, 0]}


def test_public_values_of_every_kind_travel_exactly():
    kinds = {"u64": 2**64 - 1, "i32": -5, "f64": 0.1, "q8.8": -1.25, "bool": True}
    source = (
        "".join(f".public {kind} p{index}\n" for index, kind in enumerate(kinds)) + ".public char text[8]\n"
    )
    program = lutra.assemble(source)
    given = {f"p{index}": value for index, value in enumerate(kinds.values())} | {"text": "hex:1,2"}
    (sent,) = _core.public_records(program._core, bind(program.inputs, given, {})[0])
    digits = ["f" * 16, "fffffffb", "3fb999999999999a", "fec0", "01", b"hex:1,2\0".hex()]
    assert list(sent.values()) == [f"hex:{each}" for each in digits]
    assert _core.public_records(program._core, bind(program.inputs, sent, {})[0]) == [sent]


def test_bodies_are_the_commands_own_files(shared, keys, tmp_path):
    (tmp_path / "scale.lobj").write_bytes(shared.ask("GET", "/programs/scale")[1])
    inputs = keys.secret.encrypt(lutra.assemble(tmp_path / "scale.lobj"), x=7)
    status, body = shared.ask(
        "POST", "/programs/scale.lasm/runs", bytes(inputs) + b'\xef\xbb\xbf{"by": 6}\r\n'
    )
    assert status == 200 and keys.secret.decrypt(lutra.Ciphertext.from_bytes(body)) == {"y": 42}


def test_warnings_reach_the_client(alice, keys):
    inputs = keys.secret.encrypt(alice.program("churn"), CHURN)
    with pytest.warns(UserWarning, match="passing over [yz]"):
        assert keys.secret.decrypt(alice.run("copy", inputs)) == {"y": 3}


def test_runs_that_go_together_get_results_of_their_own(keys):
    scale = lutra.assemble(SOURCES["scale.lasm"])
    asked = [(keys.secret, [5], 3), (keys.public, [6, 7, 8], 3), (keys.secret, [9], 4), (keys.public, [0], 3)]
    requests = [
        ([key.encrypt(scale, [{"x": x} for x in xs])._core], bind(scale.inputs, None, {"by": by})[0])
        for key, xs, by in asked
    ]
    results, _ = _core.Call(0, "auto", True, 10_000).run_together(scale._core, keys.server._core, requests)
    *good, (fault,) = [keys.secret.decrypt(lutra.Ciphertext(result, many=True)) for result in results]
    assert good == [[{"y": x * by} for x in xs] for _, xs, by in asked[:3]]
    assert fault.line == 5


def test_requests_that_wait_run_as_one_batch(alice, keys):
    churn, program = alice.program("churn"), alice.program("copy")
    inputs = [keys.secret.encrypt(program, x=x) for x in range(8)]

    def one_round():
        with ThreadPoolExecutor(len(inputs) + 1) as pool:
            ahead = pool.submit(alice.run, churn, keys.secret.encrypt(churn, CHURN), turns=6)
            results = list(pool.map(lambda each: alice.run(program, each), inputs))
        assert keys.secret.decrypt(ahead.result()) == churned(6)
        assert [keys.secret.decrypt(result) for result in results] == [{"y": x} for x in range(8)]
        return max(result.statistics["requests"] for result in results)

    assert any(one_round() > 1 for _ in range(10))


def test_the_description_has_every_route_and_only_two_are_open(shared):
    status, description = shared.ask("GET", "/openapi.json", token=None)
    assert status == 200 and shared.ask("GET", "/docs", token=None)[0] == 200
    assert shared.ask("GET", "/health", token=None) == (200, {"status": "ok"})
    guarded = [(method, path) for path, methods in description["paths"].items() for method in methods]
    guarded.remove(("get", "/health"))
    assert len(guarded) >= 18
    for method, path in guarded:
        assert description["paths"][path][method]["security"]
        for token in (None, "wrong", ALICE[:-1], "# a comment"):
            assert shared.ask(method.upper(), path.replace("{", "").replace("}", ""), token=token)[0] == 401


def test_tls_and_c(tmp_path):
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    )
    names = ["-subj", "/CN=lutra", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*request.split(), *names], cwd=tmp_path, check=True, capture_output=True, timeout=PATIENCE
    )
    server = Server(tmp_path, "--certificate", "cert.pem", "--private-key", "key.pem")
    (server.programs / "add.c").write_text("int add(int a, int b) { return a + b; }\n")
    with server:
        assert server.url.startswith("https://127.0.0.1:")
        refused(0, "certificate verify failed", server.client().programs)
        client = server.client(ca_file=tmp_path / "cert.pem")
        assert "copy" in client.programs()
        if "needs lutra-cc" in server.log():
            pytest.skip("this build has no compiler of C")
        assert [repr(field) for field in client.program("add").inputs] == ["i32 a", "i32 b"]
