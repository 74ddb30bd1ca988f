import json
import signal
import subprocess
import sys

COMMAND = [sys.executable, "-m", "threatsift"]


def test_the_package_runs_the_command_with_its_results_and_exit_codes(command, tmp_path):
    gate = ["url", "hxxps://paypa1[.]example/login", "bücher.de/a"]
    for arguments, code in [(gate, 0), ([*gate, "--fail-on", "suspicious"], 1)]:
        done = subprocess.run([*COMMAND, "--home", tmp_path, *arguments], capture_output=True)
        assert done.returncode == code
        assert [json.loads(line) for line in done.stdout.splitlines()] == command(*gate)

    done = subprocess.run([*COMMAND, "no-such-command"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "Usage: threatsift " in done.stderr


def test_an_interrupt_stops_the_command_while_it_waits_for_input(tmp_path):
    process = subprocess.Popen(
        [*COMMAND, "--home", tmp_path, "url"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with process:
        process.stdin.write(b"example.org\n")
        process.stdin.flush()
        assert b"example.org" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
