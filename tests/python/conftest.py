import subprocess
import sys

import pytest

import lutra


@pytest.fixture(scope="session")
def keys():
    return lutra.keygen()


@pytest.fixture
def command(tmp_path):
    """Runs the command in the test's folder, and gives what it prints."""

    def run(*words):
        line = [sys.executable, "-m", "lutra", *words]
        return subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    return run
