"""Whether `threatsift scan` orders versions as their package managers do.

Usage: analyzer_versions.py BINARY VERSIONS_DIR [--every N] [--misses]

Each line of the folder's files is `A < B`, `A = B` or `A > B`. It becomes a package at version A, and an OSV record that
is fixed in B. The package must be affected just when A is the lower.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

# For each file, OSV's ecosystem and the package URL of a package.
ECOSYSTEMS = {
    "alpine": ("Alpine:v3.20", "pkg:apk/alpine/{}?distro=3.20"),
    "debian": ("Debian:12", "pkg:deb/debian/{}?distro=debian-12"),
    "maven": ("Maven", "pkg:maven/org.example/{}"),
    "nuget": ("NuGet", "pkg:nuget/{}"),
    "packagist": ("Packagist", "pkg:composer/example/{}"),
    "pub": ("Pub", "pkg:pub/{}"),
    "pypi": ("PyPI", "pkg:pypi/{}"),
    "redhat": ("Red Hat:enterprise_linux:9", "pkg:rpm/redhat/{}?distro=rhel-9"),
    "rubygems": ("RubyGems", "pkg:gem/{}"),
    "semver": ("npm", "pkg:npm/{}"),
}
PREFIXES = {"maven": "org.example:", "packagist": "example/"}
PACKAGES_IN_A_RECORD = 200


def statuses(binary: Path, kind: str, pairs: list[list[str]]) -> dict[int, str]:
    """The status of each pair's package, by the pair's number."""
    ecosystem, purl = ECOSYSTEMS[kind]
    affected = [
        {
            "package": {"ecosystem": ecosystem, "name": f"{PREFIXES.get(kind, '')}zq{number}z"},
            "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": fix}]}],
        }
        for number, (_, _, fix) in enumerate(pairs)
    ]
    with tempfile.TemporaryDirectory() as folder:
        records, inventory = Path(folder, "records.jsonl"), Path(folder, "inventory.csv")
        with records.open("w") as file:
            for start in range(0, len(affected), PACKAGES_IN_A_RECORD):
                some = affected[start : start + PACKAGES_IN_A_RECORD]
                print(json.dumps({"id": f"TEST-{start}", "details": "A flaw.", "affected": some}), file=file)
        with inventory.open("w", newline="") as file:
            rows = (
                (f"zq{n}z", version, purl.format(f"zq{n}z"), n) for n, (version, _, _) in enumerate(pairs)
            )
            csv.writer(file).writerows([("product", "version", "purl", "owner"), *rows])
        output = subprocess.run(
            [binary, "scan", records, "--inventory", inventory], capture_output=True
        ).stdout
    results = map(json.loads, output.splitlines())
    return {int(finding["owner"]): finding["status"] for result in results for finding in result["assets"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("versions", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth line")
    parser.add_argument("--misses", action="store_true", help="print each pair that is not right")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for kind in ECOSYSTEMS:
        pairs = [
            line.split(" ")
            for line in (args.versions / f"{kind}.txt").read_text().splitlines()[:: args.every]
        ]
        found = statuses(args.binary.resolve(), kind, pairs)
        for number, pair in enumerate(pairs):
            status, right = found.get(number, "unknown"), "affected" if pair[1] == "<" else "not_affected"
            outcome = "right" if status == right else "unknown" if status == "unknown" else "wrong"
            counts[outcome] += 1
            if args.misses and outcome != "right":
                print(outcome, kind, *pair)
    print(f"{counts.total()} pairs: {counts['right'] / counts.total():.3%} right,", end=" ")
    print(f"{counts['unknown']} unknown, {counts['wrong']} wrong")


if __name__ == "__main__":
    main()
