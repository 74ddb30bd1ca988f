import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def binary():
    """The binary that `cargo test` built, or the one that THREATSIFT_BINARY names."""
    return os.environ.get("THREATSIFT_BINARY", ROOT / "target/debug/threatsift")


@pytest.fixture
def command(binary, tmp_path):
    def run(*arguments, code=0, stdin=b""):
        done = subprocess.run([binary, "--home", tmp_path, *arguments], input=stdin, capture_output=True)
        assert done.returncode == code, done.stderr
        return done.stderr.decode() if code else [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def urls():
    return [
        "hxxps://paypa1[.]example/login",
        "https://www.wikipedia.org/",
        "10.0.0.1",
        "no link",
        "bücher.de/a",
    ]


@pytest.fixture
def texts():
    return [
        "A flaw in OpenSSH before 9.8 lets attackers run code",
        "A lighter laptop",
        "Das ist kein Englisch, oder?",
    ]
