"""The Analyzer's accuracy, through `threatsift scan`.

Usage: analyzer_quality.py BINARY DATA_DIR [--cves cves.test-2025] [--news filter.test-news] [--limit N]

Each CVE record's structured ranges give a vulnerable version and a fixed one. They count only where the description
states the range, which is taken to mean that it holds the range's upper end. `scan` sees the description alone, and
one inventory of every record's assets.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
NUMBERS = re.compile(r"\d+(\.\d+)+")
NO_NAME = {"", "n/a", "unknown", "unspecified"}


@dataclass(frozen=True)
class Case:
    """One asset, which the description with this number should expose or clear."""

    description: int
    vendor: str
    product: str
    version: str
    vulnerable: bool


def read(path: Path) -> list[Row]:
    text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout
    return [json.loads(line) for line in text.splitlines()]


def scan(binary: Path, texts: Iterable[str], assets: Iterable[tuple[str, str, str]] | None) -> list[Row]:
    """Scans texts against (vendor, product, version) rows. A finding's `owner` is its row's number."""
    with tempfile.TemporaryDirectory() as folder:
        documents, inventory = Path(folder, "documents.jsonl"), Path(folder, "inventory.csv")
        documents.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        command: list[str | Path] = [binary, "scan", documents]
        if assets is not None:
            with inventory.open("w", newline="") as file:
                numbered = ((*asset, number) for number, asset in enumerate(assets))
                csv.writer(file).writerows([("vendor", "product", "version", "owner"), *numbered])
            command += ["--inventory", inventory]
        output = subprocess.run(command, check=True, capture_output=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def numbers(version: str) -> tuple[int, ...]:
    return (*map(int, version.split(".")), 0, 0, 0, 0, 0, 0)[:6]


def neighbour(version: str, step: int) -> str | None:
    """The next version (1), or the one before (-1)."""
    parts = [int(part) for part in version.split(".")]
    while step < 0 and parts and parts[-1] == 0:
        parts.pop()
    if not parts:
        return None
    parts[-1] += step
    return ".".join(map(str, parts + [0] * (version.count(".") + 1 - len(parts))))


def intervals(entry: Row) -> Iterator[tuple[str, str, bool]]:
    """The affected ranges that are plain numbers: floor, ceiling, and whether the ceiling is included."""
    for item in entry["ranges"]:
        included = item.get("lessThanOrEqual") or item.get("versionEndIncluding")
        high = included or item.get("lessThan") or item.get("versionEndExcluding")
        low = item.get("versionStartIncluding") or item.get("version", "")
        if prose := re.fullmatch(r"(?:>= ?(\S+), )?<(=?) ?(\S+)", low):
            low, included, high = prose[1] or "", prose[2], prose[3]
        if item.get("status", "affected") == "affected" and NUMBERS.fullmatch(high or ""):
            yield (low if NUMBERS.fullmatch(low) and low != high else "0"), high, bool(included)


def name_of(entry: Row, field: str) -> str:
    name: str = entry.get(field) or ""
    return "" if name.lower() in NO_NAME else name


def make_cases(records: list[Row]) -> list[Case]:
    cases: dict[Case, None] = {}
    for number, record in enumerate(records):
        for entry in record["affected"][:3]:
            vendor, product = (name_of(entry, field) for field in ("vendor", "product"))
            siblings = (other for other in record["affected"] if other["product"] == entry["product"])
            ranges = [interval for other in siblings for interval in intervals(other)]
            for low, high, included in list(intervals(entry))[:3]:
                stated = re.search(rf"(?<![\d.]){re.escape(high)}(?!\.?\d)", record["description"])
                if not product or not stated:
                    continue
                last, fixed = (high, neighbour(high, 1)) if included else (neighbour(high, -1), high)
                if last and numbers(last) >= numbers(low):
                    cases[Case(number, vendor, product, last, True)] = None
                if fixed and not any(
                    numbers(floor) <= numbers(fixed) and (numbers(fixed), False) < (numbers(ceiling), closed)
                    for floor, ceiling, closed in ranges
                ):
                    cases[Case(number, vendor, product, fixed, False)] = None
    return list(cases)


def names(product: str, text: str) -> bool:
    """The plain name match: the product's name as whole words, in any letter case."""
    name = product.replace("_", " ").lower()
    return name in text.lower() and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text.lower()))


def shares(title: str, statuses: Iterable[str]) -> None:
    counts = Counter(statuses)
    kinds = ("affected", "not_affected", "unknown", "not listed")
    print(
        f"{title} ({counts.total()}):",
        ", ".join(f"{kind} {counts[kind] / counts.total():.1%}" for kind in kinds),
    )


def report_ranges(binary: Path, records: list[Row]) -> None:
    cases = make_cases(records)
    texts = [record["description"] for record in records]
    assets = list(dict.fromkeys((case.vendor, case.product, case.version) for case in cases))
    found = {
        (number, *assets[int(finding["owner"])]): finding["status"]
        for number, result in enumerate(scan(binary, texts, assets))
        for finding in result["assets"]
    }
    for title, vulnerable in (("vulnerable versions", True), ("fixed versions", False)):
        some = [case for case in cases if case.vulnerable == vulnerable]
        shares(
            title, (found.get((c.description, c.vendor, c.product, c.version), "not listed") for c in some)
        )
        matched = (names(case.product, texts[case.description]) for case in some)
        shares("  plain name match", ("affected" if match else "not listed" for match in matched))


def common_products(data: Path, count: int) -> list[tuple[str, str, str]]:
    """The products that have the most records in cves.train, at version 1.0."""
    records = read(data / "products/cves.train.jsonl.zst")
    pairs = Counter(
        tuple(name_of(entry, field).replace("_", " ").lower() for field in ("vendor", "product"))
        for record in records
        for entry in record["affected"][:1]
    )
    named = [pair for pair, _ in pairs.most_common() if all(pair)]
    return [(vendor, product, "1.0") for vendor, product in named[:count]]


def report_false_hits(binary: Path, data: Path, news: list[Row]) -> None:
    assets = common_products(data, 200)
    texts = [row["text"] for row in news if row["label"] != "security"]
    hits = sum(bool(result["assets"]) for result in scan(binary, texts, assets))
    plain = sum(any(names(product, text) for _, product, _ in assets) for text in texts)
    print(
        f"200 products over {len(texts)} texts that are not about security: {hits} hit; plain name match {plain}"
    )


def report_spans(binary: Path, rows: list[Row]) -> None:
    results = scan(binary, (row["text"] for row in rows), None)
    for kind in ("product", "version"):
        gold, given = (
            {
                (number, token.start())
                for number, spans in enumerate(side)
                for span in spans
                if span["type"] == kind
                for token in re.finditer(r"\S+", rows[number]["text"])
                if token.start() < span["end"] and span["start"] < token.end()
            }
            for side in ([row["spans"] for row in rows], [result["mentions"] for result in results])
        )
        print(f"{kind} spans: token F1 {2 * len(gold & given) / (len(gold) + len(given)):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cves", default="cves.test-2025")
    parser.add_argument("--news", default="filter.test-news")
    parser.add_argument("--limit", type=int, help="the most rows to take from each file")
    args = parser.parse_args()
    report_spans(args.binary, read(args.data / "products/spans.valid.jsonl.zst"))
    report_ranges(args.binary, read(args.data / f"products/{args.cves}.jsonl.zst")[: args.limit])
    report_false_hits(args.binary, args.data, read(args.data / f"text/{args.news}.jsonl.zst")[: args.limit])


if __name__ == "__main__":
    main()
