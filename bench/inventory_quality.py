"""How often `threatsift scan` ties an inventory's row to a record that names its product otherwise.

Usage: inventory_quality.py BINARY [INVENTORY...] [--misses]

Each line of an inventory in bench/inventories gives a row, and the names that records give its product. Each name becomes
a record in which every version is affected. So the names decide, unless a row has no version that can be read.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

RANKS = ["not listed", "unknown", "affected"]


def record(number: int, name: str) -> dict[str, Any]:
    vendor, product = ("n/a", name[4:]) if name.startswith("n/a/") else name.replace("\\", "").split("/", 1)
    affected = [{"vendor": vendor, "product": product, "defaultStatus": "affected"}]
    return {
        "dataType": "CVE_RECORD",
        "cveMetadata": {"cveId": f"CVE-2030-{10000 + number}", "state": "PUBLISHED"},
        "containers": {"cna": {"descriptions": [{"lang": "en", "value": "A flaw."}], "affected": affected}},
    }


def measure(binary: Path, inventory: Path, scratch: Path, show_misses: bool) -> None:
    rows = [line.split(" | ") for line in inventory.read_text().splitlines() if not line.startswith("#")]
    names = [(at, name) for at, row in enumerate(rows) for name in row[3].split("; ")]
    with (scratch / "inventory.csv").open("w", newline="") as out:
        csv.writer(out).writerows([["vendor", "product", "version"], *(row[:3] for row in rows)])
    records = (json.dumps(record(number, name)) + "\n" for number, (_, name) in enumerate(names))
    (scratch / "records.jsonl").write_text("".join(records))
    command = [
        str(binary),
        "scan",
        str(scratch / "records.jsonl"),
        "--inventory",
        str(scratch / "inventory.csv"),
    ]
    output = subprocess.run([*command, "--format", "jsonl"], capture_output=True, text=True).stdout

    best, others = [0] * len(rows), 0
    for (at, name), line in zip(names, output.splitlines(), strict=True):
        for asset in json.loads(line)["assets"]:
            if rows[at][1].startswith(asset["product"]):
                best[at] = max(best[at], RANKS.index(asset["status"]) if asset["status"] in RANKS else 0)
            else:
                others += 1
                if show_misses:
                    print(f"  {name} also lists {asset['product']}: {asset['status']}")
    for row, rank in zip(rows, best, strict=True):
        if show_misses and RANKS[rank] != "affected":
            print(f"  {RANKS[rank]}: {' | '.join(row)}")
    shares = ", ".join(
        f"{RANKS[rank]} {count / len(rows):.1%}" for rank, count in Counter(best).most_common()
    )
    print(f"{inventory.name}: {len(rows)} rows: {shares}; {others} findings on other rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("inventories", type=Path, nargs="*")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for inventory in args.inventories or sorted((Path(__file__).parent / "inventories").glob("*.txt")):
            measure(args.binary, inventory, Path(scratch), args.misses)


if __name__ == "__main__":
    main()
