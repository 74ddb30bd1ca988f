"""Times each feature through each interface, at one input, a usual size and ten times that, with peak memory.

    cargo build --release --bins --examples && pip install . zstandard scikit-learn
    THREATSIFT_ISA=avx2 python bench/interfaces.py target/release/threatsift DATA_DIR

The command line's time is the whole process. The others' is one call, with the model already open; HTTP takes
1,000 inputs a request. The URLs are unlabelled ones, and the texts are later news.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from links_quality import read
from links_speed import unlabelled_urls, write_log
from serve_speed import serve
from text_data import parser, print_table, read_split, sample, write_rows

USUAL = {"url": 20_000, "text": 400, "scan": 400, "embed": 400, "sweep": 200_000, "train": 500}
REQUEST_INPUTS = 1000
PYTHON = """
import json, sys, time, threatsift
feature, file = sys.argv[1:]
inputs = [json.loads(line) for line in open(file)]
names = {"url": "score_urls", "text": "score_texts"}
call = getattr(threatsift, names.get(feature, feature))
if feature == "train":
    call = lambda rows: threatsift.train(rows, file + ".model", epochs=1)
else:
    call(inputs[:1])
start = time.perf_counter()
call(inputs)
print(time.perf_counter() - start)
"""
Cost = tuple[float, float]


def process(*command: object, times_itself: bool) -> Cost:
    output = subprocess.PIPE if times_itself else subprocess.DEVNULL
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=output, stderr=subprocess.PIPE, check=True
    )
    seconds = float(done.stdout) if times_itself else time.perf_counter() - start
    return seconds, int(done.stderr.split()[-1]) / 1024


def over_http(binary: Path, home: Path, feature: str, file: Path) -> Cost:
    inputs = [json.loads(line) for line in file.read_text().splitlines()]
    with serve(binary, home) as server:
        post = partial(server.call, "POST", f"/v1/{feature}")
        key = "urls" if feature == "url" else "texts"
        post({key: inputs[:1]})
        start = time.perf_counter()
        for first in range(0, len(inputs), REQUEST_INPUTS):
            post({key: inputs[first : first + REQUEST_INPUTS]})
        seconds, status = time.perf_counter() - start, Path(f"/proc/{server.pid}/status").read_text()
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def interfaces(binary: Path, home: Path, feature: str) -> Iterator[tuple[str, Callable[[Path], Cost]]]:
    flags: dict[str, list[object]] = {
        "scan": [],
        "sweep": [],
        "embed": ["--model=text", "--input"],
        "train": ["--epochs=1", "--out", home / "trained", "--data"],
    }
    command = [binary, "--home", home, feature, *flags.get(feature, ["--input"])]

    def command_line(file: Path) -> Cost:
        if feature == "scan":
            file = write_rows(home / "rows.jsonl", ({"text": json.loads(line)} for line in file.open()))
        return process(*command, file, times_itself=False)

    yield "command line", command_line
    if feature != "sweep":
        yield "Python", partial(process, sys.executable, "-c", PYTHON, feature, times_itself=True)
    if feature not in ("sweep", "train"):
        yield "HTTP", partial(over_http, binary, home, feature)
        yield "Rust", partial(process, binary.parent / "examples/library", feature, times_itself=True)


def rows(binary: Path, data: Path, folder: Path, features: list[str]) -> Iterator[list[object]]:
    urls = unlabelled_urls(data, 10 * USUAL["url"])
    texts = [row["text"] for row in sample(read_split(data, "test-news"), 10 * USUAL["text"])]
    labelled = sample(read(data / "urls/phishstorm.train.csv.zst"), 10 * USUAL["train"])

    def write(feature: str, size: int) -> Path:
        if feature == "sweep":
            return write_log(folder / f"{size}.log", size, data, urls)
        inputs = {"url": urls, "train": labelled}.get(feature, texts)
        return write_rows(folder / f"{size}.jsonl", inputs[:size])  # type: ignore[index]

    for feature in features:
        sizes = [{"train": 20, "sweep": 100}.get(feature, 1), USUAL[feature], 10 * USUAL[feature]]
        files = [write(feature, size) for size in sizes]
        for name, measure in interfaces(binary, folder / "home", feature):
            costs = [measure(file) for file in files]
            label = f"`{feature}`: " + " / ".join(f"{size:,}" for size in sizes)
            yield [label, name, *(f"{1000 * seconds:,.1f}" for seconds, _ in costs), round(costs[-1][1])]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("features", nargs="*", default=list(USUAL))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([options.binary, "--home", f"{folder}/home", "init", "--empty"], check=True)
        header = ["Inputs", "Interface", "Fewest, ms", "Usual, ms", "Ten times, ms", "Peak MB"]
        print_table(header, rows(options.binary, options.data, Path(folder), options.features))


if __name__ == "__main__":
    main()
