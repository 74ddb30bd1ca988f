"""The steps of `models/url/recipe.sh` that bring the URL model up to date, other than training itself."""

import argparse
import csv
import ipaddress
import json
import random
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zstandard
from mails import read_mails
from numpy.typing import NDArray
from publicsuffixlist import PublicSuffixList
from safetensors.numpy import load_file, save_file

HOST = re.compile(r"(?:\w+://)?(?:[^/?#@]*@)?([^/?#:]*)")
SUFFIXES = PublicSuffixList()
BERT_WEIGHTS, OWN_WEIGHTS = "model.safetensors", "threatsift.safetensors"
# Many more hosts than this teach the model that a bare host is harmless.
ESTABLISHED_ROWS = 80_000
AD_FOLD = 8
PUBLISHED_TESTS = ["phishing.test", "phishing.test-2026", "phishing.test-hard-legit", "ebbu2017.test"]


class Row(NamedTuple):
    url: str
    label: str
    source: str


def host_of(url: str) -> str:
    found = HOST.match(url)
    return found[1].lower() if found else ""


@cache
def site_of_host(host: str) -> str:
    return SUFFIXES.privatesuffix(host) or host


def site(row: Row) -> str:
    return site_of_host(host_of(row.url))


def is_address(row: Row) -> bool:
    try:
        ipaddress.ip_address(host_of(row.url))
    except ValueError:
        return False
    return True


def read(path: Path) -> list[Row]:
    csv.field_size_limit(1 << 30)
    with zstandard.open(path, "rt", newline="") if path.suffix == ".zst" else path.open(newline="") as file:
        return [Row(*row[:3]) for row in csv.reader(file)][1:]


def write(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([Row._fields, *rows])


def sample(rows: Iterable[Row], total: int, per_site: int | None = None) -> list[Row]:
    shuffled = list(rows)
    random.Random(1).shuffle(shuffled)
    counts: Counter[str] = Counter()

    def within_quota() -> Iterator[Row]:
        for row in shuffled:
            counts[site(row)] += 1
            if per_site is None or counts[site(row)] <= per_site:
                yield row

    return [row for row, _ in zip(within_quota(), range(total), strict=False)]


def split_by_site(rows: list[Row], parts: int) -> tuple[list[Row], list[Row], list[Row]]:
    """Training, validation and test rows; the last two get one part each."""
    drawn = [(zlib.crc32(site(row).encode()) % parts, row) for row in rows]
    train, valid, test = ([row for part, row in drawn if min(part, 2) == wanted] for wanted in (2, 1, 0))
    return train, valid, test


def mail_links(data: Path) -> list[Row]:
    """Those on no host that a held-out sender links to."""
    held_out = (mail for mail in read_mails(data) if mail.label == "legit" and mail.part == "test")
    hosts = {host_of(url) for mail in held_out for url in re.findall(r"https?://[\w.-]+", mail.bodies())}
    return [row for row in read(data / "urls/mail-links.train.csv.zst") if host_of(row.url) not in hosts]


def write_rows(data: Path, prepared: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    old_train, old_valid = read(prepared / "phishing.train.csv"), read(prepared / "phishing.valid.csv")
    tests = [read(data / f"urls/{name}.csv.zst") for name in PUBLISHED_TESTS]
    tests.append(read(prepared / "phishing.test-popular.csv"))
    reserved = {site(row) for rows in (*tests, old_valid) for row in rows}
    trained = {site(row) for row in old_train}

    with zstandard.open(data / "lists/established-hosts.txt.zst", "rt") as file:
        hosts = [Row(line.split()[0], "legit", "established") for line in file if line[0] != "#"]
    established = split_by_site(hosts, 12)
    more = read(data / "urls/phishing-more.train.csv.zst")
    later = split_by_site([row._replace(label="phishing") for row in more if not is_address(row)], 12)

    def unreserved(rows: list[Row]) -> list[Row]:
        return [row for row in rows if site(row) not in reserved]

    def unseen(rows: list[Row]) -> list[Row]:
        return [row for row in rows if site(row) not in trained]

    new = [
        *sample(unreserved(established[0]), ESTABLISHED_ROWS, per_site=3),
        *sample(unreserved(later[0] + later[2]), 100_000, per_site=50),
        *sample(unreserved(mail_links(data)), 5_000, per_site=25),
    ]
    # Half of the harmless rows that set the thresholds are hosts as a proxy sees them.
    valid = [
        *sample(old_valid, 36_000),
        *sample(unseen(established[1]), 24_000, per_site=3),
        *sample(unseen(later[1]), 6_000, per_site=10),
    ]
    write(out / "phishing.new.csv", new)
    write(out / "phishing.all.csv", old_train + new)
    write(out / "phishing.valid.csv", valid)
    write(out / "phishing.test-established.csv", sample(unseen(established[2]), 30_000, per_site=3))
    replay = sample(old_train, 300_000)
    for task, rows in [("ad", 20_000), ("topic", 40_000)]:
        train = sample(read(prepared / f"{task}.train.csv"), rows + 10_000)
        replay += train[:rows]
        write(out / f"{task}.new.csv", train[rows:])
        write(out / f"{task}.valid.csv", sample(read(prepared / f"{task}.valid.csv"), 8_000))
    write(out / "replay.csv", replay)


def ngram_weights(model: Path, task: int) -> NDArray[np.float32]:
    tensors = load_file(model / OWN_WEIGHTS)
    weights: NDArray[np.float32] = tensors[f"ngrams_{task}"] * tensors[f"ngrams_{task}.scale"]
    return weights


def first_stage_scale(model: Path) -> float:
    """Each table is scaled for use beside its own encoder; this undoes that."""
    return float(json.loads((model / "threatsift.json").read_text())["tasks"][0]["first_stage"]["scale"])


def average(old: Path, encoder: Path, ngrams: Path, out: Path) -> None:
    """Writes the mean of the old and the new weights, which keeps more of what each knows than either has."""
    shutil.copytree(encoder, out, dirs_exist_ok=True)
    for name in (BERT_WEIGHTS, OWN_WEIGHTS):
        before, tensors = load_file(old / name), load_file(encoder / name)
        tensors |= {key: (before[key] + tensors[key]) / 2 for key in tensors if not key.startswith("ngrams")}
        if name == OWN_WEIGHTS:
            new = ngram_weights(ngrams, 0) * first_stage_scale(ngrams) / first_stage_scale(old)
            # Neighbouring buckets are the ones that a smaller table would join.
            ads = ngram_weights(old, 1).reshape(-1, AD_FOLD).sum(1, keepdims=True)
            for task, weights in enumerate([(ngram_weights(old, 0) + new) / 2, ads]):
                step = np.abs(weights).max() / 127
                tensors[f"ngrams_{task}"] = np.round(weights / step).astype(np.int8)
                tensors[f"ngrams_{task}.scale"] = np.array([step], dtype=np.float32)
        save_file(tensors, out / name, metadata={"format": "pt"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    rows = steps.add_parser("rows", help="write the new rows, and the old ones to rehearse")
    for name in ("data", "prepared", "out"):
        rows.add_argument(name, type=Path)
    mean = steps.add_parser("average", help="average the old model with the new encoder and n-grams")
    for name in ("old", "encoder", "ngrams", "out"):
        mean.add_argument(name, type=Path)
    given = parser.parse_args()
    if given.step == "rows":
        write_rows(given.data, given.prepared, given.out)
    else:
        average(given.old, given.encoder, given.ngrams, given.out)


if __name__ == "__main__":
    main()
