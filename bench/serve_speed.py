"""The server's speed on loopback, sharing the machine with its load generator, `wrk`.

Usage: serve_speed.py BINARY DATA_DIR [--home DESK] [--soak SECONDS]

--home names a large desk whose inbox is timed, such as the one that desk_speed.py keeps. Nothing is collected
into it. --soak runs that long under load, while documents are collected and marks are made.
"""

import argparse
import csv
import itertools
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

TOKEN = "a-token-for-the-benchmark"
BATCH = 1000
SECONDS = 6
# Each request has the next body of a file, so that no two in a row are alike.
WRK_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT %f %f %f %d", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass(frozen=True)
class Server:
    address: str
    pid: int

    def call(self, method: str, path: str, body: Any = None) -> bytes:
        connection = HTTPConnection(self.address)
        connection.request(method, path, body and json.dumps(body), {"Authorization": f"Bearer {TOKEN}"})
        response = connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {content[:200]!r}")
        return content

    def resident_megabytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10

    def start_load(self, path: str, bodies: Path, connections: int, seconds: int) -> subprocess.Popen[str]:
        script = bodies.with_suffix(".lua")
        script.write_text(WRK_SCRIPT)
        options = ["-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "30", "-s", str(script)]
        target = ["-H", f"Authorization: Bearer {TOKEN}", f"http://{self.address}{path}", "--", str(bodies)]
        return subprocess.Popen(["wrk", *options, *target], stdout=subprocess.PIPE, text=True)


@dataclass(frozen=True)
class Load:
    rate: float
    median: float
    p99: float
    errors: float

    @staticmethod
    def of(wrk: subprocess.Popen[str]) -> "Load":
        return Load(*map(float, wrk.communicate()[0].split("RESULT")[1].split()))

    def __str__(self) -> str:
        latency = f"median {self.median:.2f} ms, p99 {self.p99:.2f} ms"
        return f"{self.rate:,.0f} requests/s, {latency}, {self.errors:.0f} errors"


@contextmanager
def serve(binary: Path, home: Path, *options: str) -> Iterator[Server]:
    command = [str(binary), "--home", str(home), "serve", "--listen", "127.0.0.1:0", *options]
    environment = os.environ | {"THREATSIFT_TOKEN": TOKEN}
    with (
        tempfile.NamedTemporaryFile("r") as log,
        open(log.name, "w") as writer,
        subprocess.Popen(command, stderr=writer, env=environment) as process,
    ):
        try:
            while not (listening := re.search(r"http://(\S+)\n", Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(log.read())
                time.sleep(0.05)
            yield Server(listening[1], process.pid)
        finally:
            process.terminate()


def lines(path: Path) -> list[str]:
    text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout.decode()
    return text.rstrip("\n").split("\n")


def write_bodies(path: Path, field: str, inputs: list[str], each: int) -> Path:
    starts = range(0, len(inputs) - each + 1, each)
    path.write_text("".join(json.dumps({field: inputs[at : at + each]}) + "\n" for at in starts))
    return path


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare_batches(
    binary: Path, server: Server, folder: Path, kind: str, inputs: list[str], each: int
) -> None:
    table = folder / f"{kind}.jsonl"
    table.write_text("".join(json.dumps({kind: text}) + "\n" for text in inputs))
    command = [str(binary), "--home", str(folder / "home"), kind, "--input", str(table)]
    own = len(inputs) / seconds_of(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    bodies = write_bodies(folder / "batches", f"{kind}s", inputs, each)
    for clients in (1, 4):
        load = Load.of(server.start_load(f"/v1/{kind}", bodies, clients, SECONDS // 2))
        rate = load.rate * each
        print(f"{kind}, batches of {each}, {clients} clients: {rate:,.0f}/s, ", end="")
        print(f"{rate / own:.0%} of the command line's {own:,.0f}/s, {load.errors:.0f} errors")


def time_inbox(binary: Path, home: Path) -> None:
    with serve(binary, home, "--no-collect") as server:
        for path in ("/", "/?tier=other&page=20", "/?q=attack"):
            times = [1000 * seconds_of(lambda: server.call("GET", path)) for _ in range(20)]  # noqa: B023
            print(f"inbox {path}: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


def soak(binary: Path, folder: Path, single_urls: Path, texts: list[str], seconds: int) -> None:
    """Each second, a folder source gains a file and is collected, and the latest story gets a mark."""
    home, inbox = folder / "soak", folder / "incoming"
    inbox.mkdir()
    for command in (["init", "--empty"], ["source", "add", str(inbox)]):
        subprocess.run([str(binary), "--home", str(home), *command], check=True, capture_output=True)
    supply = enumerate(itertools.cycle(texts))
    made: list[tuple[int, int]] = []
    memory: list[int] = []
    with serve(binary, home) as server:
        wrk = server.start_load("/v1/url", single_urls, 16, seconds)
        while wrk.poll() is None:
            rows = (json.dumps({"id": n, "text": f"{text} {n}"}) for n, text in itertools.islice(supply, 100))
            (folder / "next").write_text("\n".join(rows) + "\n")
            (folder / "next").rename(inbox / f"{len(memory)}.jsonl")
            server.call("POST", "/sources/collect")
            for story in json.loads(server.call("GET", "/v1/stories?limit=1")):
                marks = {"marks": [{"kind": "handled", "id": story["id"]}]}
                made.append((story["id"], json.loads(server.call("POST", "/v1/marks", marks))[0]["mark"]))
            memory.append(server.resident_megabytes())
            time.sleep(1)
        stored = json.loads(server.call("GET", "/v1/sources"))[0]["documents"]
    with serve(binary, home, "--no-collect") as server:
        marks_on = (json.loads(server.call("GET", f"/v1/stories/{story}"))["marks"] for story, _ in made)
        kept = {record["mark"] for records in marks_on for record in records}
    print(f"{seconds} s of load during collection: {Load.of(wrk)}")
    print(
        f"  {stored:,} documents collected; {sum(mark not in kept for _, mark in made)} of {len(made)} marks lost"
    )
    print("  resident MB at each tenth:", *(memory[len(memory) * tenth // 10 - 1] for tenth in range(1, 11)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--soak", type=int, metavar="SECONDS", help="run only the soak")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    urls = [row["url"] for row in csv.DictReader(lines(arguments.data / "urls/phishing.test.csv.zst"))][
        :60_000
    ]
    texts = [json.loads(line)["text"] for line in lines(arguments.data / "text/filter.test.jsonl.zst")]

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        single_urls = write_bodies(folder / "single", "urls", urls, 1)
        if arguments.soak:
            soak(binary, folder, single_urls, texts, arguments.soak)
            return
        with serve(binary, folder / "home") as server:
            for connections in (1, 16, 32):
                load = Load.of(server.start_load("/v1/url", single_urls, connections, SECONDS))
                print(f"one URL a request, {connections} connections: {load}")
            compare_batches(binary, server, folder, "url", urls, BATCH)
            compare_batches(binary, server, folder, "text", texts[:4000], BATCH // 10)
    if arguments.home:
        time_inbox(binary, arguments.home)


if __name__ == "__main__":
    main()
