import math
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import lutra

ROOT = Path(__file__).parents[2]
MAX = """
.equ    N = 3
.input  u8 v[N]
.output u8 best
next:   ld  r1, v[r0]
        max r2, r2, r1
        add r0, r0, 1
        blt r0, N, next
        st  best, r2
"""
SCALE = ".input u8 x\n.public u8 by\n.output u16 y\nld r0, x\nassert r0\nld r1, by\nmulw w0, r0, r1\nst y, w0"
# Too wide for one table.
LONG = (
    ".state u64 x\n.reg u64 a, b\nld a, x\n"
    "1: mul b, a, a\nror a, b, 3\nadd w0, w0, 1\nblt w0, 5000, 1b\nst x, a"
)


def test_a_file_runs_encrypted(keys, tmp_path):
    (tmp_path / "max.lasm").write_text(MAX)
    program = lutra.assemble(str(tmp_path / "max.lasm"))
    seen = []
    result = lutra.run(program, keys.server, keys.secret.encrypt(program, v=[1, 2, 3]), progress=seen.append)
    assert keys.secret.decrypt(result) == {"best": 3}
    assert seen[-1] == 1.0
    assert result.statistics["cmuxes"] == lutra.cost(program)["cmuxes"] > 0


def test_values_come_in_many_forms(tmp_path):
    program = lutra.assemble(MAX, defines={"N": 2})
    for value in ([4, 9], (4, 9), b"\x04\x09", "4,9", "hex:0409", np.array([4, 9], np.uint8)):
        assert lutra.simulate(program, v=value) == {"best": 9}
    (tmp_path / "records.csv").write_text("v[0],v[1]\n1,2\n8,3\n")
    rows = np.array([[1, 2], [8, 3]])
    structured = np.array([(row,) for row in rows], dtype=[("v", "u1", 2)])
    for values in ([{"v": [1, 2]}, {"v": [8, 3]}], {"v": rows}, structured, tmp_path / "records.csv"):
        assert lutra.simulate(program, values) == [{"best": 2}, {"best": 8}]
    assert lutra.simulate(program, [{"v": [1, 2]}]) == [{"best": 2}]


def test_a_fault_is_raised_alone_and_listed_among_many(keys):
    program = lutra.assemble(SCALE)
    inputs = keys.public.encrypt(program, x=np.array([3, 0, 200]))
    first, second, third = keys.secret.decrypt(lutra.run(program, keys.server, inputs, by=10))
    assert (first, second.line, third) == ({"y": 30}, 5, {"y": 2000})
    with pytest.raises(lutra.Fault) as caught:
        lutra.simulate(program, x=0, by=1)
    assert caught.value.line == 5


def test_partial_inputs_join(keys):
    program = lutra.assemble(MAX)
    parts = [keys.public.encrypt(program, {f"v[{i}]": 7 - i}, partial=True) for i in range(3)]
    assert keys.secret.decrypt(lutra.run(program, keys.server, parts)) == {"best": 7}


def test_tables_come_from_functions():
    source = (
        ".input q8.8 x\n.input i8 a, b\n.output q8.8 y\n.output u8 c, d\nld w0, x\nld r0, a\nld r1, b\n"
        "lut w0, wave, w0\nlut r2, gap, r0, r1\nlut r3, half, r2\nst y, w0\nst c, r2\nst d, r3"
    )
    tables = {
        "wave": lutra.Table(math.sin, "q8.8", ["q8.8"]),
        "gap": lutra.Table(lambda a, b: abs(a - b), parameters=["i8", "i8"]),
        "half": lambda x: x // 2,
    }
    outputs = lutra.simulate(lutra.assemble(source, tables=tables), x=-1.5, a=-100, b=27)
    assert outputs == {"y": round(256 * math.sin(-1.5)) / 256, "c": 127, "d": 63}
    with pytest.raises(lutra.InputError, match=r"f\(1\) is 0.5"):
        lutra.assemble(source="halt", tables={"f": lambda x: x / 2})


def test_errors_carry_their_diagnostics(keys, tmp_path):
    with pytest.raises(lutra.ProgramError, match=r"(?s)<source>:2:1: error.*\^"):
        lutra.assemble("nop\nadb r0, r0, 1")
    program = lutra.assemble(MAX)
    for values in ({"v": [1, 2, 256]}, {"v": [1, 2]}, {"v": [1, 2, 0.5]}, {"v": [[1], [2], [3]]}, {}):
        with pytest.raises(ValueError, match="v"):
            lutra.simulate(program, values)
    with pytest.raises(lutra.FileError, match=r"none\.ct"):
        lutra.Ciphertext.load(tmp_path / "none.ct")
    with pytest.raises(TypeError, match="ServerKey"):
        lutra.run(program, keys.secret)


def test_files_pass_between_python_and_the_command(keys, command, tmp_path):
    keys.save(tmp_path / "keys")
    with pytest.raises(lutra.FileError, match="force"):
        keys.save(tmp_path / "keys")
    program = lutra.assemble(lutra.PROGRAMS / "hamming.lasm", defines={"N": 1})
    program.save(tmp_path / "p.lobj")
    keys.secret.encrypt(program, a=[0xF0], b=[0x1F]).save(tmp_path / "in.ct")
    command("run", "p.lobj", "--key", "keys/server.key", "in.ct", "-o", "out.ct")
    secret = lutra.Keys.load(tmp_path / "keys").secret
    assert secret.decrypt(lutra.Ciphertext.load(tmp_path / "out.ct")) == {"distance": 7}


def test_a_sealed_program_runs(keys, tmp_path):
    program = lutra.assemble(".input u8 a\n.output u8 b\nld r0, a\nadd r0, r0, 5\nst b, r0")
    lutra.seal(program, keys.secret).save(tmp_path / "sealed")
    sealed = lutra.SealedProgram.load(tmp_path / "sealed")
    inputs = keys.secret.encrypt(sealed.interface, a=4)
    result = lutra.run(sealed, keys.server, inputs, cycles=lutra.cycles(program, a=4))
    assert keys.secret.decrypt(result) == {"b": 9}


def test_ctrl_c_stops_a_run_while_other_threads_go_on(keys):
    program = lutra.assemble(LONG)
    inputs = keys.secret.encrypt(program, x=3)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the interpreter's lock, and the run would take many minutes.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        lutra.run(program, keys.server, inputs)
    signal.signal(signal.SIGINT, previous)


def test_the_classifier_example_agrees_with_its_clear_model():
    line = [sys.executable, ROOT / "python/examples/classify_wine.py", "4"]
    assert "the same as the clear model: 4\n" in subprocess.check_output(line, text=True)


@pytest.mark.full
def test_a_wheel_from_a_clone_works_in_a_fresh_environment(tmp_path):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def output(*line):
        return subprocess.check_output(line, cwd=tmp_path, env=clean, text=True)

    output(sys.executable, "-m", "venv", "venv")
    output("venv/bin/pip", "wheel", f"git+file://{ROOT}")
    output("venv/bin/pip", "install", *tmp_path.glob("lutra-*.whl"))
    package = next(tmp_path.glob("venv/lib/*/site-packages/lutra"))
    assert (package / "py.typed").exists()
    assert output("venv/bin/lutra", "try", package / "programs/gcd.lasm", "a=12", "b=18") == "divisor = 6\n"
    script = f"import lutra; print(lutra.simulate(lutra.assemble({MAX!r}), v=[1, 3, 2]))"
    assert output("venv/bin/python", "-c", script) == "{'best': 3}\n"
    for binary in (package / "bin/lutra", *package.glob("_core*.so")):
        libraries = [line for line in output("ldd", binary).splitlines() if "sodium" in line or "tbb" in line]
        assert libraries and all(str(package) in line for line in libraries)
