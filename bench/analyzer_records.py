"""How well the Analyzer matches records, through `threatsift scan`.

Usage: analyzer_records.py BINARY WEEK_DIR [--cases bench/analyzer_exposures.csv] [--misses]

Each case is a CVE id, an inventory row and the right answer. The records are those of the week's `days/` folders.
The cases are model-labelled, and their products are not in the week's own inventory.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Row = dict[str, Any]
ANSWERS = ("affected", "not_affected", "unknown", "not listed")
RIGHT = {"affected": ["affected"], "not_affected": ["not_affected"], "none": ["not_affected", "not listed"]}


def records(week: Path, cves: set[str]) -> list[Row]:
    found: list[Row] = []
    for path in sorted([*week.glob("days/*/nvd.json.zst"), *week.glob("days/*/cve5.json.zst")]):
        text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True, text=True).stdout
        content = json.loads(text)
        found += (
            [item["cve"] for item in content["vulnerabilities"]] if isinstance(content, dict) else content
        )
    return [record for record in found if (record.get("id") or record["cveMetadata"]["cveId"]) in cves]


def scan(binary: Path, documents: list[Row], cases: list[Row]) -> dict[tuple[str, int], list[Row]]:
    """The findings for each CVE id and case number."""
    with tempfile.TemporaryDirectory() as folder:
        feed, inventory = Path(folder, "records.jsonl"), Path(folder, "inventory.csv")
        feed.write_text("".join(json.dumps(document) + "\n" for document in documents))
        with inventory.open("w", newline="") as file:
            writer = csv.DictWriter(
                file, ["vendor", "product", "version", "purl", "owner"], extrasaction="ignore"
            )
            writer.writeheader()
            writer.writerows({**case, "owner": number} for number, case in enumerate(cases))
        output = subprocess.run([binary, "scan", feed, "--inventory", inventory], capture_output=True).stdout
    findings = defaultdict(list)
    for result in map(json.loads, output.splitlines()):
        for finding in result["assets"]:
            findings[result["cves"][0], int(finding["owner"])].append(finding)
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("week", type=Path)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("analyzer_exposures.csv"))
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    args = parser.parse_args()
    with args.cases.open(newline="") as file:
        cases = list(csv.DictReader(file))
    findings = scan(args.binary.resolve(), records(args.week, {case["cve"] for case in cases}), cases)

    counts: dict[str, Counter[str]] = {expect: Counter() for expect in RIGHT}
    for number, case in enumerate(cases):
        own = findings[case["cve"], number]
        answer = min((finding["status"] for finding in own), key=ANSWERS.index, default="not listed")
        counts[case["expect"]][answer] += 1
        if args.misses and answer not in RIGHT[case["expect"]]:
            print(
                *case.values(),
                answer,
                [(finding["evidence"], finding.get("note")) for finding in own],
                sep=" | ",
            )
    for title, count in zip(("vulnerable", "fixed", "near misses"), counts.values(), strict=True):
        print(
            f"{title} ({count.total()}):",
            ", ".join(f"{it} {count[it] / count.total():.1%}" for it in ANSWERS),
        )


if __name__ == "__main__":
    main()
