"""Times each feature through each interface, at one input, a usual size and ten times that, with peak memory.

    cargo build --release --bins --examples && pip install . zstandard scikit-learn
    THREATSIFT_ISA=avx2 python bench/interfaces.py target/release/threatsift DATA_DIR

The command line's time is the whole process. The others' is one call, with the model already open; HTTP takes
1,000 inputs or one file a request. `interface_inputs.py` says what the inputs are. An interface that is not
installed is left out.
"""

import csv
import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from interface_inputs import DESK_FEATURES, FILE_FEATURES, Inputs
from serve_speed import Server, serve
from text_data import parser, print_table, write_rows

USUAL = {
    "url": 20_000, "text": 400, "scan": 400, "embed": 400, "sweep": 200_000, "train": 500, "calibrate": 5000,
    "mail": 40, "pdf": 20, "docx": 20, "import": 500, "plan": 500, "brief": 500, "affected": 500,
}  # fmt: skip
FEWEST = {"train": 20, "sweep": 100, "calibrate": 100}
REQUEST_INPUTS = 1000
# It concerns most of the inventory's releases of Windows.
CVE = "CVE-2026-32202"
PYTHON = """
import json, pathlib, sys, time, threatsift
feature, path = sys.argv[1], pathlib.Path(sys.argv[2])
inputs = sorted(path.iterdir()) if path.is_dir() else [json.loads(line) for line in path.open()]
out = f"{path}.model"
if feature == "train":
    call = lambda rows: threatsift.train(rows, out, epochs=1)
elif feature == "calibrate":
    call = lambda urls: threatsift.calibrate([{"url": url} for url in urls], "url", out=out, false_alarms=0.05)
else:
    names = {"url": "score_urls", "text": "score_texts"}
    call = getattr(threatsift, "scan_files" if path.is_dir() else names.get(feature, feature))
    call(inputs[:1])
start = time.perf_counter()
call(inputs)
print(time.perf_counter() - start)
"""
Cost = tuple[float, float]
Measure = Callable[[Path], Cost]


def process(*command: object, times_itself: bool = False) -> Cost:
    output = subprocess.PIPE if times_itself else subprocess.DEVNULL
    start = time.perf_counter()
    timed = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    # `scan` exits with 2 after a mail with a part that it could not read, and has still judged them all.
    if done.returncode and not (done.returncode == 2 and "scan" in command):
        raise SystemExit(f"failed: {command}\n{done.stderr}")
    seconds = float(done.stdout) if times_itself else time.perf_counter() - start
    return seconds, int(done.stderr.split()[-1]) / 1024


def served(
    binary: Path, home: Path, warm_up: Callable[[Server], object], work: Callable[[Server], object]
) -> Cost:
    with serve(binary, home, "--no-collect") as server:
        warm_up(server)
        start = time.perf_counter()
        work(server)
        seconds, status = time.perf_counter() - start, Path(f"/proc/{server.pid}/status").read_text()
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def model_interfaces(binary: Path, home: Path, feature: str) -> dict[str, Measure]:
    """For the features that store nothing. Their input is a file of JSON lines, a log, or a folder of files."""

    def command_line(path: Path) -> Cost:
        if feature == "scan":
            path = write_rows(home / "rows.jsonl", ({"text": json.loads(line)} for line in path.open()))
        out = ["--out", home / f"model-{path.stem}"]
        words: dict[str, list[object]] = {
            "url": ["url", "--input"],
            "text": ["text", "--input"],
            "sweep": ["sweep"],
            "embed": ["embed", "--model=text", "--input"],
            "train": ["train", "--epochs=1", *out, "--data"],
            "calibrate": ["calibrate", "--model=url", "--false-alarms=0.05", *out, "--data"],
        }
        return process(binary, "--home", home, *words.get(feature, ["scan"]), path)

    def http(path: Path) -> Cost:
        if path.is_dir():
            bodies: list[object] = [file.read_bytes() for file in sorted(path.iterdir())]
            route, first = f"/v1/scan/file?name={next(path.iterdir()).name}", bodies[0]
        else:
            inputs, key = [json.loads(line) for line in path.open()], "urls" if feature == "url" else "texts"
            bodies = [{key: inputs[at : at + REQUEST_INPUTS]} for at in range(0, len(inputs), REQUEST_INPUTS)]
            route, first = f"/v1/{feature}", {key: inputs[:1]}
        return served(
            binary,
            home,
            lambda server: server.call("POST", route, first),
            lambda server: [len(server.call("POST", route, body)) for body in bodies],
        )

    interfaces: dict[str, Measure] = {"command line": command_line}
    if feature != "sweep" and importlib.util.find_spec("threatsift"):
        interfaces["Python"] = partial(process, sys.executable, "-c", PYTHON, feature, times_itself=True)
    if feature not in ("sweep", "train", "calibrate"):
        interfaces["HTTP"] = http
    library = binary.parent / "examples/library"
    if feature in ("url", "text", "scan", "embed") and library.exists():
        interfaces["Rust"] = partial(process, library, feature, times_itself=True)
    return interfaces


class Desks:
    """Copies of a desk that has collected the first day of the benchmark week. Their input is an inventory."""

    def __init__(self, binary: Path, week: Path, folder: Path) -> None:
        self.binary, self.week, self.folder = binary, week, folder
        self.with_inventory = cache(self.imported)

    def without_inventory(self) -> Path:
        collected = self.folder / "collected"
        if not collected.exists():
            files = sorted(map(str, self.week.glob("days/*-08/*")))
            for words in [["init", "--empty"], ["source", "add", *files], ["collect"]]:
                process(self.binary, "--home", collected, *words)
        return Path(shutil.copytree(collected, Path(tempfile.mkdtemp(dir=self.folder), "home")))

    def imported(self, inventory: Path) -> tuple[Path, Cost]:
        home = self.without_inventory()
        return home, process(self.binary, "--home", home, "asset", "import", inventory)

    def command_line(self, feature: str, inventory: Path) -> Cost:
        home, cost_of_import = self.with_inventory(inventory)
        if feature == "import":
            return cost_of_import
        words = {"brief": ["brief", "--all", "--as", "text"], "affected": ["affected", CVE]}
        return process(self.binary, "--home", home, *words.get(feature, [feature]))

    def http(self, feature: str, inventory: Path) -> Cost:
        if feature == "import":
            with inventory.open(newline="") as file:
                rows = [{field: cell for field, cell in row.items() if cell} for row in csv.DictReader(file)]
            put = partial(Server.call, method="PUT", path="/v1/assets", body={"assets": rows})
            return served(self.binary, self.without_inventory(), lambda _: None, put)
        path = f"/v1/affected/{CVE}" if feature == "affected" else f"/v1/{feature}"
        get = partial(Server.call, method="GET", path=path)
        return served(self.binary, self.with_inventory(inventory)[0], get, get)

    def interfaces(self, feature: str) -> dict[str, Measure]:
        return {"command line": partial(self.command_line, feature), "HTTP": partial(self.http, feature)}


def rows(binary: Path, data: Path, folder: Path, features: list[str], shrink: int) -> Iterator[list[object]]:
    inputs, desks, home = Inputs(data, folder), Desks(binary, data / "week", folder), folder / "home"
    process(binary, "--home", home, "init", "--empty")
    for feature in features:
        fewest = FEWEST.get(feature, 1)
        usual = max(fewest, USUAL[feature] // shrink)
        sizes = [fewest, usual, 10 * usual]
        paths = [inputs.write(feature, size) for size in sizes]
        unit = " assets" if feature in DESK_FEATURES else " files" if feature in FILE_FEATURES else ""
        label = f"`{feature}`: " + " / ".join(f"{size:,}" for size in sizes) + unit
        interfaces = (
            desks.interfaces(feature) if feature in DESK_FEATURES else model_interfaces(binary, home, feature)
        )
        for name, measure in interfaces.items():
            costs = [measure(path) for path in paths]
            yield [label, name, *(f"{1000 * seconds:,.1f}" for seconds, _ in costs), round(costs[-1][1])]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("features", nargs="*", default=list(USUAL))
    arguments.add_argument("--shrink", type=int, default=1, metavar="N", help="divide the usual sizes by N")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = ["Inputs", "Interface", "Fewest, ms", "Usual, ms", "Ten times, ms", "Peak MB"]
        print_table(header, rows(given.binary, given.data, Path(folder), given.features, given.shrink))


if __name__ == "__main__":
    main()
