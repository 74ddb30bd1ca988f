"""Seconds that `threatsift asset import` takes for 50,000 rows, and that `scan` takes to start with a small inventory.

Usage: inventory_speed.py BINARY DATA_DIR [--rows N] [--runs N]

One inventory has a different product of NVD's dictionary on each row. The other is an endpoint tool's export: the
products of bench/inventories on each of a fleet's machines. The best run of each is reported.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path

from analyzer_quality import read
from analyzer_speed import timed


def write(path: Path, rows: list[list[str]]) -> Path:
    with path.open("w", newline="") as out:
        csv.writer(out).writerows([["Device name", "Publisher", "Software", "Version"], *rows])
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    names = [
        row
        for row in read(args.data / "products/cpe-names.jsonl.zst")
        if any(map(str.isalnum, row["product"]))
    ]
    sample = random.Random(0).sample(names, args.rows)
    distinct = [["srv-1", row["vendor"], row["product"].replace("_", " ").title(), "1.2.3"] for row in sample]
    lines = (Path(__file__).parent / "inventories/factory.txt").read_text().splitlines()
    products = [line.split(" | ")[:3] for line in lines if not line.startswith("#")]
    fleet = [[f"pc-{at // len(products)}", *products[at % len(products)]] for at in range(args.rows)]

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        for name, rows in [("distinct products", distinct), ("a fleet's export", fleet)]:
            inventory, seconds = write(scratch / "inventory.csv", rows), []
            for run in range(args.runs):
                desk: list[str | Path] = [args.binary, "--home", scratch / f"{name}-{run}"]
                timed([*desk, "init", "--empty"])
                seconds.append(timed([*desk, "asset", "import", inventory])[0])
            print(f"{len(rows)} rows, {name}: {min(seconds):.2f} s")
        (scratch / "text.txt").write_text("A flaw in nginx before 1.26.2.\n")
        scan: list[str | Path] = [args.binary, "--home", scratch / "none", "scan", scratch / "text.txt"]
        scan += ["--inventory", write(scratch / "small.csv", fleet[: len(products)])]
        print(
            f"scan of one line, {len(products)} assets: {min(timed(scan)[0] for _ in range(args.runs)):.3f} s"
        )


if __name__ == "__main__":
    main()
