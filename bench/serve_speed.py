"""Times the server on loopback, sharing the machine with its load generator, `wrk`. It takes half a minute."""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

import zstandard
from text_data import parser, print_table, read_split, sample, timed, write_rows

TOKEN = "a-token-for-the-benchmark"
URLS, TEXTS = 60_000, 2000
SECONDS = 3
PAGE_RUNS = 10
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
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, content, {"Authorization": f"Bearer {TOKEN}"})
        response = connection.getresponse()
        answer = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {answer[:200]!r}")
        return answer

    def resident_megabytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10

    @contextmanager
    def load(self, path: str, bodies: Path, clients: int, seconds: int) -> Iterator[subprocess.Popen[str]]:
        script = bodies.with_suffix(".lua")
        script.write_text(WRK_SCRIPT)
        options = ["-t1", f"-c{clients}", f"-d{seconds}", "--timeout", "30", "-s", str(script)]
        target = ["-H", f"Authorization: Bearer {TOKEN}", f"http://{self.address}{path}", "--", str(bodies)]
        with subprocess.Popen(["wrk", *options, *target], stdout=subprocess.PIPE, text=True) as wrk:
            try:
                yield wrk
            finally:
                wrk.kill()

    def measure(self, path: str, bodies: Path, clients: int) -> "Load":
        with self.load(path, bodies, clients, SECONDS) as wrk:
            return Load.of(wrk)


@dataclass(frozen=True)
class Load:
    rate: float
    median: float
    p99: float
    errors: float

    HEADER = ("requests/s", "median, ms", "p99, ms", "errors")

    @staticmethod
    def of(wrk: subprocess.Popen[str]) -> "Load":
        return Load(*map(float, wrk.communicate()[0].split("RESULT")[1].split()))

    def cells(self) -> list[object]:
        return [f"{self.rate:,.0f}", f"{self.median:.2f}", f"{self.p99:.2f}", round(self.errors)]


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


def read_urls(data: Path) -> list[str]:
    with zstandard.open(data / "urls" / "phishing.test.csv.zst", "rt", encoding="utf-8", newline="") as file:
        return [row["url"] for row in islice(csv.DictReader(file), URLS)]


def one_url_bodies(folder: Path, urls: list[str]) -> Path:
    return write_rows(folder / "bodies", ({"urls": [url]} for url in urls))


def best_seconds(work: Callable[[], object]) -> float:
    return min(timed(work)[1].seconds for _ in range(2))


def command_rate(binary: Path, folder: Path, kind: str, inputs: list[str]) -> float:
    """Inputs a second at the command's best, without its start, since the server has already started."""

    def seconds(count: int) -> float:
        table = write_rows(folder / "rows.jsonl", ({kind: text} for text in inputs[:count]))
        command = [str(binary), "--home", str(folder / "home"), kind, "--input", str(table)]
        return best_seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))

    return (len(inputs) - 1) / (seconds(len(inputs)) - seconds(1))


def batches(
    binary: Path, server: Server, folder: Path, kind: str, inputs: list[str], each: int
) -> Iterator[list[object]]:
    """Sends exactly the command's inputs, since texts differ widely in length."""
    own = command_rate(binary, folder, kind, inputs)
    bodies = [{f"{kind}s": inputs[at : at + each]} for at in range(0, len(inputs), each)]

    def send_all(clients: int) -> None:
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(partial(server.call, "POST", f"/v1/{kind}"), bodies))

    for clients in (1, 4):
        rate = len(inputs) / best_seconds(partial(send_all, clients))
        figures = [f"{rate:,.0f}", f"{own:,.0f}", f"{rate / own:.0%}"]
        yield [f"`/v1/{kind}`, {each:,} a request", clients, *figures]


def time_scoring(binary: Path, folder: Path, urls: list[str], texts: list[str]) -> None:
    single_urls = one_url_bodies(folder, urls)
    with serve(binary, folder / "home") as server:
        # Each worker's first batch sets up its memory.
        server.call("POST", "/v1/url", {"urls": urls[:2000]})
        print_table(
            ["One URL a request: clients", *Load.HEADER],
            ([clients, *server.measure("/v1/url", single_urls, clients).cells()] for clients in (1, 16, 64)),
        )
        jobs = [("url", urls, 1000), ("text", texts[:TEXTS], 100)]
        print_table(
            ["Batches", "clients", "inputs/s", "the command's", "share"],
            (row for job in jobs for row in batches(binary, server, folder, *job)),
        )


def time_screens(binary: Path, home: Path) -> None:
    with serve(binary, home, "--no-collect") as server:
        assets, sources = (json.loads(server.call("GET", f"/v1/{name}")) for name in ("assets", "sources"))
        exposed = max(assets, key=lambda asset: asset["affected"] + asset["unknown"])
        views = {
            "All open stories": "/",
            "The plan": "/plan",
            "The weekly report": "/report",
            "The assets": "/assets",
            "The most exposed asset": f"/assets/{exposed['id']}",
            "Review": "/documents",
            "A search of all documents": "/documents?q=attack",
            "Sources": "/sources",
            "Models": "/models",
            "Marks": "/marks",
            "Watches": "/watches",
            "Page 21 of the last tier": "/?tier=other&page=20",
            "A search for a common word": "/?q=attack",
            "One source": f"/?source={quote(sources[0]['name'])}",
            "The stories of that asset": f"/?asset={exposed['id']}",
        }

        def milliseconds(view: str) -> list[object]:
            runs = [timed(partial(server.call, "GET", views[view]))[1].seconds for _ in range(PAGE_RUNS)]
            return [view, round(statistics.median(runs) * 1000), round(max(runs) * 1000)]

        print_table(["Screen", "median, ms", "slowest, ms"], map(milliseconds, views))


def soak(binary: Path, folder: Path, urls: list[str], texts: list[str], seconds: int) -> None:
    """Each second, a folder source gains a file and is collected, and the first story gets a mark."""
    home, inbox = folder / "soak", folder / "incoming"
    inbox.mkdir()
    for command in (["init", "--empty"], ["source", "add", str(inbox)]):
        subprocess.run([str(binary), "--home", str(home), *command], check=True, capture_output=True)
    single_urls = one_url_bodies(folder, urls)
    supply = ({"id": n, "text": f"{text} {n}"} for n, text in enumerate(cycle(texts)))
    made: list[tuple[int, int]] = []
    memory: list[int] = []
    with serve(binary, home) as server, server.load("/v1/url", single_urls, 16, seconds) as wrk:
        while wrk.poll() is None:
            write_rows(folder / "next", islice(supply, 100)).rename(inbox / f"{len(memory)}.jsonl")
            server.call("POST", "/sources/collect")
            for story in json.loads(server.call("GET", "/v1/stories?limit=1")):
                marks = {"marks": [{"kind": "handled", "id": story["id"]}]}
                made.append((story["id"], json.loads(server.call("POST", "/v1/marks", marks))[0]["mark"]))
            memory.append(server.resident_megabytes())
            time.sleep(1)
        load, source = Load.of(wrk), json.loads(server.call("GET", "/v1/sources"))[0]
    if source["problem"]:
        raise RuntimeError(source["problem"])
    # Read by a new process, so that only marks on disk count.
    with serve(binary, home, "--no-collect") as server:
        marks_on = (json.loads(server.call("GET", f"/v1/stories/{story}"))["marks"] for story, _ in made)
        kept = {record["mark"] for records in marks_on for record in records}
    lost = f"{sum(mark not in kept for _, mark in made)} of {len(made)}"
    tenths = " ".join(str(memory[(len(memory) - 1) * tenth // 10]) for tenth in range(1, 11))
    print_table(
        ["Seconds of load", *Load.HEADER, "documents collected", "marks lost", "resident MB at each tenth"],
        [[seconds, *load.cells(), f"{source['documents']:,}", lost, tenths]],
    )


def main(arguments: argparse.Namespace) -> None:
    binary, urls = arguments.binary.resolve(), read_urls(arguments.data)
    texts = [row["text"] for row in sample(read_split(arguments.data, "test"), 100_000)]
    with tempfile.TemporaryDirectory() as folder:
        if arguments.soak:
            soak(binary, Path(folder), urls, texts, arguments.soak)
        elif arguments.home:
            time_screens(binary, arguments.home)
        else:
            time_scoring(binary, Path(folder), urls, texts)


if __name__ == "__main__":
    options = parser(__doc__)
    instead = options.add_mutually_exclusive_group()
    instead.add_argument(
        "--home",
        type=Path,
        help="time this desk's screens instead: DIR/home, after `desk_history.py --keep DIR`",
    )
    instead.add_argument(
        "--soak", type=int, metavar="SECONDS", help="run this long under load instead, collecting and marking"
    )
    main(options.parse_args())
