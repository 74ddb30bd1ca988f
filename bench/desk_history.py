"""Times a desk that holds the whole CVE history: taking it in, changing one asset, `plan`, `brief` and `affected`.
It then imports a row for each of 50,000 hosts, and reports what they add on disk.

The records have NVD's shape, with the real descriptions and ranges of the 84,000 in DATA, repeated under new ids.
Their scores, references and second description are made up, at about the size that NVD's have.
`--keep DIR` leaves the records and the desk there, and a second run then skips the intake.
"""

import argparse
import gzip
import io
import json
import random
import statistics
import tempfile
import uuid
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import zstandard
from text_data import Row, Run, parser, print_table, run

RUNS = 5
RECORDS_IN_A_FILE = 20_000
HOSTS = 50_000
SITES = ["github.com/advisories", "www.securityfocus.com/bid", "lists.debian.org/announce", "vuldb.com/id"]
METRICS = {
    "attackVector": ["NETWORK", "LOCAL"],
    "attackComplexity": ["LOW", "HIGH"],
    "privilegesRequired": ["NONE", "LOW", "HIGH"],
    "userInteraction": ["NONE", "REQUIRED"],
    "scope": ["UNCHANGED", "CHANGED"],
    "confidentialityImpact": ["HIGH", "LOW", "NONE"],
    "integrityImpact": ["HIGH", "LOW", "NONE"],
    "availabilityImpact": ["HIGH", "LOW", "NONE"],
}
FLEET = {
    "Google Chrome": "1{}.0.6099.109", "Mozilla Firefox": "1{}.0", "Linux kernel": "5.15.{}",
    "Windows Server 2019": "10.0.17763.50{}", "Windows 10 22H2": "10.0.19045.40{}", "macOS": "13.{}",
    "OpenSSL": "3.0.{}", "OpenSSH": "8.{}", "nginx": "1.{}.0", "Apache Tomcat": "9.0.{}", "curl": "7.{}.0",
    "Apache HTTP Server": "2.4.{}", "PHP": "7.4.{}", "MySQL": "8.0.{}", "PostgreSQL": "12.{}", "Node.js": "18.{}.0",
    "Python": "3.8.{}", "Wireshark": "3.6.{}", "7-Zip": "{}.01", "Adobe Acrobat Reader": "{}.001.20093",
}  # fmt: skip


def rows(data: Path) -> Iterator[Row]:
    """The real records, over and over."""
    while True:
        with zstandard.open(data / "products" / "cves.train.jsonl.zst", "rb") as file:
            yield from map(json.loads, io.BufferedReader(file))


def cpe_matches(entry: Row, chance: random.Random) -> Iterator[Row]:
    for bounds in entry.get("ranges") or [{}]:
        name = f"{entry.get('part', 'a')}:{entry.get('vendor')}:{entry.get('product')}"
        yield {
            "vulnerable": True,
            "criteria": f"cpe:2.3:{name}:{bounds.get('version', '*')}:{bounds.get('update', '*')}:*:*:*:*:*:*",
            **{key: value for key, value in bounds.items() if key.startswith(("versionStart", "versionEnd"))},
            "matchCriteriaId": str(uuid.UUID(int=chance.getrandbits(128))).upper(),
        }


def record(row: Row, number: int, chance: random.Random) -> Row:
    by_nvd = [entry for entry in row["affected"] if entry["by"] == "nvd"]
    by_maker = [
        {"vendor": entry.get("vendor"), "product": entry.get("product"), "versions": entry.get("ranges", [])}
        for entry in row["affected"]
        if entry["by"] != "nvd"
    ]
    metrics = {name: chance.choice(values) for name, values in METRICS.items()}
    vector = "/".join(f"{name[0].upper()}:{value[0]}" for name, value in metrics.items())
    score = chance.choices([4.3, 5.5, 6.1, 7.5, 7.8, 8.8, 9.8], [12, 18, 18, 15, 13, 12, 12])[0]
    cvss = {"version": "3.1", "vectorString": f"CVSS:3.1/{vector}", "baseScore": score, **metrics}
    addresses = [
        f"https://{chance.choice(SITES)}/{chance.getrandbits(64):x}" for _ in range(chance.randint(1, 6))
    ]
    published = f"{row.get('published') or '2024-01-01'}T12:00:00.000"
    # A translation shares little with its original but the names and numbers.
    translation = " ".join(word[::-1] if word.islower() else word for word in row["description"].split())
    return {
        "id": f"CVE-{published[:4]}-{number}",
        "sourceIdentifier": "cve@mitre.org",
        "published": published,
        "lastModified": published,
        "vulnStatus": "Modified",
        "descriptions": [{"lang": "en", "value": row["description"]}, {"lang": "es", "value": translation}],
        "affected": [{"source": "cve@mitre.org", "affectedData": by_maker}],
        "metrics": {"cvssMetricV31": [{"source": "nvd@nist.gov", "type": "Primary", "cvssData": cvss}]},
        "configurations": [
            {"nodes": [{"operator": "OR", "negate": False, "cpeMatch": list(cpe_matches(entry, chance))}]}
            for entry in by_nvd
        ],
        "references": [
            {"url": url, "source": source} for source in ["cve@mitre.org", "nvd"] for url in addresses
        ],
    }


def write_history(data: Path, folder: Path, records: int) -> None:
    """A record at a time, since a child's peak memory starts from its parent's."""
    folder.mkdir(parents=True)
    chance = random.Random(1)
    numbered = zip(count(100_000), islice(rows(data), records))
    for part in range(0, records, RECORDS_IN_A_FILE):
        with gzip.open(folder / f"{part:07}.json.gz", "wt", compresslevel=1) as file:
            file.write('{"format": "NVD_CVE", "version": "2.0", "vulnerabilities": [')
            for at, (number, row) in enumerate(islice(numbered, RECORDS_IN_A_FILE)):
                file.write(("," if at else "") + json.dumps({"cve": record(row, number, chance)}))
            file.write("]}")


def write_fleet(path: Path) -> Path:
    """20 products in 10 versions each, with 10 owners."""
    chance = random.Random(2)
    lines = ["host,product,version,owner\n"]
    for host in range(HOSTS):
        product, version = chance.choice(list(FLEET.items()))
        lines.append(
            f"host-{host:05}.example.org,{product},{version.format(chance.randint(10, 19))},team {host % 10}\n"
        )
    path.write_text("".join(lines))
    return path


def megabytes(home: Path) -> float:
    return sum(file.stat().st_size for file in home.glob("desk.sqlite*")) / 2**20


def main(arguments: argparse.Namespace, folder: Path) -> None:
    home = folder / "home"
    desk: list[object] = [arguments.binary.resolve(), "--home", home]

    def quietly(*command: object) -> Run:
        return run("sh", "-c", '"$@" >/dev/null 2>&1', "sh", *desk, *command)

    def line(name: str, *runs: Run) -> list[object]:
        costs = [statistics.median(getattr(it, cost) for it in runs) for cost in ["seconds", "cpu_seconds"]]
        return [name, *costs, round(max(it.megabytes for it in runs)), round(megabytes(home))]

    def change(*command: object) -> Run:
        cost = quietly("asset", *command)
        quietly("asset", "undo")
        return cost

    def steps() -> Iterator[list[object]]:
        if not home.exists():
            if not (folder / "nvd").exists():
                write_history(arguments.data, folder / "nvd", arguments.records)
            quietly("init", "--empty")
            quietly("asset", "import", arguments.data / "week" / "inventory.csv")
            quietly("source", "add", folder / "nvd")
            yield line(f"`collect`, {arguments.records} records", quietly("collect"))
        for product, version in [
            ("nginx", "1.18.0"),
            ("Google Chrome", "120.0.6099.109"),
            ("Linux kernel", "5.15.1"),
        ]:
            yield line(f"`asset add '{product}' {version}`", change("add", product, version))
        for command in ["plan", "plan --weekly", "brief --as text", "affected CVE-2007-100000", "asset list"]:
            yield line(f"`{command}`", *(quietly(*command.split()) for _ in range(RUNS)))
        yield line(
            f"`asset import --add`, {HOSTS} rows",
            quietly("asset", "import", "--add", write_fleet(folder / "fleet.csv")),
        )
        yield line("`plan`, with those", *(quietly("plan") for _ in range(RUNS)))
        quietly("asset", "undo")

    print_table(["Whole process", "Seconds", "CPU seconds", "Peak MB", "MB on disk afterwards"], steps())


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--records", type=int, default=400_000)
    options.add_argument("--keep", type=Path, metavar="DIR")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(given, given.keep or Path(temporary))
