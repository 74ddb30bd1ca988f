"""How often `threatsift scan` reads in a bulletin the versions that the CVE's record gives.

Usage: analyzer_agreement.py BINARY DATA/bulletins [--held-out | --french] [--misses]

A record's range gives a vulnerable and a fixed version of its product. They become assets if the text names that product
and the end of that range. The labels are weak: a text may give other versions than the record, or name the CVE in passing.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
# No misses of these publishers were read while the rules were written.
HELD_OUT = {
    *("WSO2", "Moodle", "Nextcloud", "Istio", "DIVD CSIRT", "EU CSIRTs Network", "Apache Solr", "Keycloak"),
    *("Rust project", "Netflix", "SANS ISC", "Cyber Security News", "Docker", "FreeRADIUS"),
}
# Records list these beside the product that has the flaw.
PACKAGERS = {"debian", "fedoraproject", "canonical", "opensuse", "suse", "netapp", "redhat", "red hat"}
MOST_PER_PUBLISHER = 60


class Probe(NamedTuple):
    vendor: str
    product: str
    version: str
    role: str
    cve: str


def read_lines(path: Path) -> list[Row]:
    lines = subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def has_version(text: str, version: str) -> bool:
    is_plain = re.fullmatch(r"\d+(\.\d+)+", version) is not None
    return is_plain and re.search(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", text) is not None


def preceding(version: str) -> str | None:
    start, last = version.rsplit(".", 1)
    return f"{start}.{int(last) - 1:0{len(last)}}" if int(last) > 0 else None


def edges(ranges: list[Row], text: str) -> Iterator[tuple[str, str]]:
    """The versions at the end of the last range that the text gives, each with its role."""
    for span in reversed(ranges):
        if span.get("status", "affected") != "affected":
            continue
        fixed = span.get("lessThan") or span.get("versionEndExcluding") or ""
        last = span.get("lessThanOrEqual") or span.get("versionEndIncluding") or ""
        if has_version(text, fixed):
            yield fixed, "fixed"
            if vulnerable := preceding(fixed):
                yield vulnerable, "vulnerable"
            return
        if has_version(text, last):
            yield last, "vulnerable"
            return


def probes(document: Row, records: dict[str, Row]) -> list[Probe]:
    """The assets for the first of a document's CVEs whose record it agrees with."""
    text = f"{document['title']}\n{document['text']}"
    for cve in document["cves"]:
        for entry in records.get(cve, {}).get("affected", []):
            vendor, product = (str(entry.get(key) or "").replace("_", " ") for key in ("vendor", "product"))
            if vendor.lower() in PACKAGERS or len(product) < 3 or letters(product) not in letters(text):
                continue
            vendor = "" if vendor.lower() == "n/a" else vendor
            if found := [Probe(vendor, product, *edge, cve) for edge in edges(entry.get("ranges", []), text)]:
                return found
    return []


def cases(data: Path, part: str) -> Iterator[tuple[Row, list[Probe]]]:
    records = {record["id"]: record for record in read_lines(data / "records.train.jsonl.zst")}
    taken: Counter[str] = Counter()
    for document in read_lines(data / "texts.train.jsonl.zst"):
        publisher = document["publisher"]
        english = "held-out" if publisher in HELD_OUT else "development"
        own_part = {"en": english, "fr": "french"}.get(document["language"])
        if (
            own_part == part
            and taken[publisher] < MOST_PER_PUBLISHER
            and (found := probes(document, records))
        ):
            taken[publisher] += 1
            yield document, found


def status(finding: Row | None, cve: str) -> str:
    """The answer for one flaw, or for the whole text where it does not tie that flaw to the asset."""
    if finding is None:
        return "not listed"
    return str(next((flaw["status"] for flaw in finding["flaws"] if flaw["cve"] == cve), finding["status"]))


def scan(binary: Path, document: Row, assets: list[Probe], scratch: Path) -> list[Row | None]:
    with (scratch / "inventory.csv").open("w", newline="") as out:
        csv.writer(out).writerows([("vendor", "product", "version"), *(asset[:3] for asset in assets)])
    (scratch / "text.jsonl").write_text(json.dumps({key: document[key] for key in ("title", "text")}))
    command = [str(binary), "scan", "text.jsonl", "--inventory", "inventory.csv", "--format", "jsonl"]
    output = subprocess.run(command, capture_output=True, text=True, cwd=scratch).stdout
    found = {asset["version"]: asset for line in output.splitlines() for asset in json.loads(line)["assets"]}
    return [found.get(asset.version) for asset in assets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", dest="part", action="store_const", const="held-out")
    parser.add_argument("--french", dest="part", action="store_const", const="french")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        for document, assets in cases(args.data, args.part or "development"):
            findings = scan(args.binary.resolve(), document, assets, Path(scratch))
            for asset, finding in zip(assets, findings, strict=True):
                answer = status(finding, asset.cve)
                counts[asset.role][answer] += 1
                if args.misses and answer != ("not_affected" if asset.role == "fixed" else "affected"):
                    print(f"  {answer}: {' | '.join(asset)} | {document['title']}")
    for role, answers in counts.items():
        shares = ", ".join(
            f"{answer} {count / answers.total():.1%}" for answer, count in answers.most_common()
        )
        print(f"{answers.total()} {role} versions: {shares}")


if __name__ == "__main__":
    main()
