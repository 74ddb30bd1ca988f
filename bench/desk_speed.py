"""Times `brief`, `search` and `affected` on a desk of a million documents.

The million are copies, made in SQL, of a desk that really collected CVE records and news. Building them takes
minutes and about 4 GB, so `--keep DIR` leaves them there for the next run. `--only retrain` times `retrain`.
"""

import argparse
import io
import json
import sqlite3
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import zstandard
from text_data import Row, is_security, parser, print_table, read_split, run, sample, write_rows

RUNS = 5
ASSETS = 200


def cve_rows(data: Path) -> Iterator[Row]:
    with zstandard.open(data / "products" / "cves.train.jsonl.zst", "rb") as file:
        yield from map(json.loads, io.BufferedReader(file))


def as_cve_json_5(row: Row) -> Row:
    affected = [
        {"vendor": entry.get("vendor"), "product": entry.get("product"), "versions": entry.get("ranges", [])}
        for entry in row["affected"]
        if entry["by"] != "nvd"
    ]
    references = [
        {"url": f"https://{row.get('assigner', 'cna')}.example.org/{row['id']}/{n}".lower()} for n in range(3)
    ]
    container = {
        "descriptions": [{"lang": "en", "value": row["description"]}],
        "affected": affected,
        "references": references,
    }
    published = f"{row.get('published', '2024-01-01')}T00:00:00Z"
    metadata = {"cveId": row["id"], "state": "PUBLISHED", "datePublished": published}
    return {
        "dataType": "CVE_RECORD",
        "dataVersion": "5.1",
        "cveMetadata": metadata,
        "containers": {"cna": container},
    }


def prepare(binary: Path, data: Path, folder: Path, records: int) -> list[object]:
    """A desk with the products that most records name, and the records as a source. Returns its command."""
    products = Counter(
        entry.get("product") for row in islice(cve_rows(data), records) for entry in row["affected"]
    )
    names = [name for name, _ in products.most_common(ASSETS + 2) if name and name != "n/a"][:ASSETS]
    inventory = write_rows(
        folder / "inventory.jsonl", ({"product": name, "version": "2.1"} for name in names)
    )
    source = folder / "cves.jsonl"
    # A line at a time, since a child's peak memory starts from its parent's.
    with source.open("w") as file:
        file.writelines(json.dumps(as_cve_json_5(row)) + "\n" for row in islice(cve_rows(data), records))
    desk: list[object] = [binary, "--home", folder / "home"]
    run(*desk, "init", "--empty")
    run(*desk, "asset", "import", inventory)
    run(*desk, "source", "add", source)
    return desk


def retrain(binary: Path, data: Path, split: str) -> None:
    """On up to 4,000 documents, of which half come from labelled sources."""
    rows = sample(read_split(data, split), 4000)
    sources = {
        "security": [row for row in rows[::2] if is_security(row)],
        "other": [row for row in rows[::2] if not is_security(row)],
        "none": rows[1::2],
    }
    with tempfile.TemporaryDirectory() as folder:
        desk: list[object] = [binary, "--home", Path(folder) / "home"]
        run(*desk, "init", "--empty")
        for label, own in sources.items():
            file = write_rows(Path(folder) / f"{label}.jsonl", ({"text": row["text"]} for row in own))
            run(*desk, "source", "add", file, "--label", label)
        run(*desk, "collect")
        steps = {method: run(*desk, "retrain", method) for method in ["bert", "doc2vec"]}
        print_table(
            [f"`retrain` on {split}", "examples", "seconds", "CPU seconds", "peak MB"],
            (
                [name, sum(it.results[0]["trained_on"].values()), it.seconds, it.cpu_seconds, it.megabytes]
                for name, it in steps.items()
            ),
        )


def multiply(database: Path, documents: int) -> None:
    """Copies every document with its body, words, reading, CVEs and story, under new ids and new CVE numbers."""
    db = sqlite3.connect(database)
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
    (originals,) = db.execute("SELECT max(id) FROM documents").fetchone()
    copies = {
        "documents": (
            "id",
            {"id": "id + :by", "key": "key || :tag", "flaw": "flaw || :tag", "story": "story + :by"},
        ),
        "bodies": ("document", {"document": "document + :by"}),
        "cves": ("document", {"document": "document + :by", "cve": "cve || :tag"}),
        "readings": ("document", {"document": "document + :by"}),
        "stories": ("id", {"id": "id + :by"}),
        "story_assets": ("story", {"story": "story + :by"}),
    }
    for by in range(originals, documents, originals):
        for table, (key, changed) in copies.items():
            columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(column, column) for column in columns)
            db.execute(
                f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {table} WHERE {key} <= :last",
                {"by": by, "tag": f"{by:09}", "last": originals},
            )
        words = "INSERT INTO words (rowid, names, text) SELECT document, names, text FROM bodies WHERE document > ?"
        db.execute(words, [by])
        db.commit()
    db.executescript("PRAGMA journal_mode = WAL")
    db.close()


def answers(binary: Path, data: Path, folder: Path, documents: int) -> None:
    desk: list[object] = [binary, "--home", folder / "home"]
    built = folder / f"built-{documents}"
    if not built.exists():
        if (folder / "home").exists():
            raise SystemExit(f"{folder} holds an unfinished desk, or one of another size; remove it")
        folder.mkdir(parents=True, exist_ok=True)
        prepare(binary, data, folder, 5000)
        news = ({"text": row["text"]} for row in sample(read_split(data, "test-news"), 5000))
        run(*desk, "source", "add", write_rows(folder / "news.jsonl", news))
        run(*desk, "collect")
        multiply(folder / "home" / "desk.sqlite", documents)
        built.touch()
    cve = next(cve_rows(data))["id"]
    commands = [
        ["brief", "--as", "text"],
        ["brief", "--tier", "other"],
        ["affected", cve],
        ["search", cve],
        ["search", "the"],
        ["search", "ransomware", "hospital"],
        ["search", '"remote code execution"'],
        ["search", "vuln*"],
        ["search", "se*"],
        ["search", "kernel", "wordpress", "the"],
    ]

    def milliseconds(command: list[str]) -> list[object]:
        shell = ["sh", "-c", '"$@" >/dev/null 2>&1', "sh"]
        runs = [run(*shell, *desk, *command) for _ in range(RUNS)]
        wall, cpu = [it.seconds for it in runs], [it.cpu_seconds for it in runs]
        return [
            f"`{' '.join(command)}`",
            round(statistics.median(wall) * 1000),
            round(statistics.median(cpu) * 1000),
        ]

    print_table([f"{documents} documents, median of {RUNS}", "ms", "CPU ms"], map(milliseconds, commands))


def main(arguments: argparse.Namespace) -> None:
    binary = arguments.binary.resolve()
    if arguments.only == "retrain":
        retrain(binary, arguments.data, arguments.split)
    if arguments.only in (None, "answers"):
        with tempfile.TemporaryDirectory() as folder:
            answers(binary, arguments.data, arguments.keep or Path(folder), arguments.documents)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", choices=["answers", "retrain"])
    options.add_argument("--split", default="test-news", help="the documents for `retrain`")
    options.add_argument("--documents", type=int, default=1_000_000)
    options.add_argument("--keep", type=Path, metavar="DIR")
    main(options.parse_args())
