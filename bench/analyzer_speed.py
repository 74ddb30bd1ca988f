"""CVE descriptions a second through the whole `threatsift scan`, with 50 assets and with 50,000.

Usage: analyzer_speed.py BINARY DATA_DIR [--documents N] [--runs N]

Times include starting the program and reading the inventory. The best run of each size is reported.
"""

import argparse
import csv
import json
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from analyzer_quality import read


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--documents", type=int, default=2734, help="cves.test-2025 is repeated to reach this"
    )
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    records = read(args.data / "products/cves.test-2025.jsonl.zst")
    texts = (records[at % len(records)]["description"] for at in range(args.documents))
    # A few CPE names are only `*` or `-`, which `scan` reports as an error.
    names = read(args.data / "products/cpe-names.jsonl.zst")
    products = random.Random(0).sample(
        [row for row in names if any(map(str.isalnum, row["product"]))], 50_000
    )
    rows = [(product["vendor"], product["product"].replace("_", " "), "1.2.3") for product in products]
    with tempfile.TemporaryDirectory() as folder:
        documents = Path(folder, "documents.jsonl")
        documents.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        commands: dict[int, list[str | Path]] = {}
        for size in (50, 50_000):
            inventory = Path(folder, f"{size}.csv")
            with inventory.open("w", newline="") as file:
                csv.writer(file).writerows([("vendor", "product", "version"), *rows[:size]])
            commands[size] = [args.binary, "scan", documents, "--inventory", inventory, "--threads", "2"]
        runs = [[timed(command) for command in commands.values()] for _ in range(args.runs)]

    small, large = (min(run[at] for run in runs) for at in range(2))
    for size, (wall, cpu) in zip(commands, (small, large), strict=True):
        print(f"{size} assets: {args.documents / wall:,.0f} descriptions a second ({cpu:.2f} s of CPU)")
    print(
        f"50,000 against 50: {large[0] / small[0] - 1:+.0%} wall time, {large[1] / small[1] - 1:+.0%} CPU time"
    )


if __name__ == "__main__":
    main()
