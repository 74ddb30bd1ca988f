"""Does the main job with an unpacked archive or an installed wheel, in an empty folder, and fails if a result is wrong.

python scripts/try_release.py threatsift
python scripts/try_release.py qemu-aarch64 -L /usr/aarch64-linux-gnu /full/path/threatsift
python scripts/try_release.py wine /full/path/threatsift.exe
"""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


class Program:
    def __init__(self, command: list[str], folder: Path) -> None:
        self.command = command
        self.folder = folder

    def run(self, arguments: str, code: int = 0, home: str = "desk") -> list[Any]:
        command = [*self.command, "--home", home, *arguments.split()]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        assert done.returncode == code, f"`{arguments}` exited with {done.returncode}: {done.stderr}"
        return [json.loads(line) for line in done.stdout.splitlines()]


def judge(program: Program) -> None:
    results = program.run("scan feed.xml --inventory inventory.csv")
    affected = {it["product"] for result in results for it in result["assets"] if it["status"] == "affected"}
    assert "OpenSSH" in affected, results
    assert program.run("scan reported.eml")[0]["mail"]["verdict"] == "phishing"
    assert program.run("url hxxps://paypa1[.]example/login --fail-on suspicious", code=1)
    assert program.run("sweep access.log")[0]["verdict"] == "phishing"


def keep_a_desk(program: Program) -> None:
    for step in [
        "init --empty",
        "asset import inventory.csv",
        "source add feed.xml advisories.xml",
        "collect",
    ]:
        program.run(step)
    plan = program.run("plan")
    assert any(it["product"] == "OpenSSH" for it in plan), plan
    assert program.run("brief")
    program.run("backup desk.zip")
    program.run("restore desk.zip", home="copy")
    assert program.run("plan", home="copy") == plan


def serve(program: Program) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [*program.command, "--home", "desk", "serve", "--listen", address]
    server = subprocess.Popen(
        command, cwd=program.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        for _ in range(240):
            try:
                token = (program.folder / "desk/token").read_text().strip()
                headers = {"Authorization": f"Bearer {token}"}
                with client.open(
                    urllib.request.Request(f"http://{address}/v1/plan", headers=headers)
                ) as reply:
                    assert b"OpenSSH" in reply.read()
                return
            except urllib.error.HTTPError:
                raise
            except OSError:
                assert server.poll() is None, "the server stopped"
                time.sleep(0.5)
        raise TimeoutError("the server did not answer")
    finally:
        server.terminate()
        server.wait()


def check_privacy(folder: Path) -> None:
    """For Unix. On Windows, `init` and `serve` read the access control list back, and fail if others are on it."""
    for name in ["desk", "desk/token", "desk.zip", "copy"]:
        assert (folder / name).stat().st_mode & 0o077 == 0, f"others can read {name}"


def main() -> None:
    is_under_wine = "wine" in sys.argv
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        program = Program(sys.argv[1:], shutil.copytree(EXAMPLES, Path(scratch, "examples")))
        if is_under_wine:
            # Wine lets a folder inherit from its parent even when it is told not to.
            program.folder.chmod(0o700)
        judge(program)
        keep_a_desk(program)
        serve(program)
        if sys.platform != "win32" and not is_under_wine:
            check_privacy(program.folder)
        program.run("train --data tickets.csv --out model --size tiny --epochs 1")
        assert program.run("classify --model model ransomware")
    print("All is well.")


if __name__ == "__main__":
    main()
