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
NETWORK_ESTABLISHED_ROWS = 220_000
NETWORK_UNLABELLED_HOSTS = 180_000
# Their sites are young and have odd names, as phishing sites have, and no list of established hosts holds them.
YOUNG_SOURCES = {"awesome", "cnindie", "confs", "hn", "isadev", "ruanyf", "smallweb"}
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


def reserved_sites(data: Path, prepared: Path) -> set[str]:
    """Those of the tests and the validation file, from which no row may be added."""
    files = [data / f"urls/{name}.csv.zst" for name in PUBLISHED_TESTS]
    files += [prepared / "phishing.test-popular.csv", prepared / "phishing.valid.csv"]
    return {site(row) for file in files for row in read(file)}


def established_hosts(data: Path) -> tuple[list[Row], list[Row], list[Row]]:
    with zstandard.open(data / "lists/established-hosts.txt.zst", "rt") as file:
        return split_by_site(
            [Row(line.split()[0], "legit", "established") for line in file if line[0] != "#"], 12
        )


def write_rows(data: Path, prepared: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    old_train, old_valid = read(prepared / "phishing.train.csv"), read(prepared / "phishing.valid.csv")
    reserved, trained = reserved_sites(data, prepared), {site(row) for row in old_train}
    established = established_hosts(data)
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


def is_bare(row: Row) -> bool:
    return "/" not in row.url.split("://", 1)[-1].rstrip("/")


def young_hosts(rows: list[Row], reserved: set[str]) -> list[Row]:
    """The hosts of the young sources' pages, where no row has them already or calls them phishing."""
    taken = {host_of(row.url) for row in rows if is_bare(row) or row.label == "phishing"}
    hosts = {host_of(row.url) for row in rows if row.source in YOUNG_SOURCES and site(row) not in reserved}
    return [Row(host, "legit", "young-host") for host in sorted(hosts - taken)]


def write_network_rows(data: Path, prepared: Path, update: Path) -> None:
    update_valid = read(update / "phishing.valid.csv")
    reserved = reserved_sites(data, prepared)
    reserved |= {site(row) for row in update_valid + read(update / "phishing.test-established.csv")}

    rows = [row for row in read(update / "phishing.all.csv") if row.source != "established"]
    young = [row for row in rows if is_bare(row) and row.source.removesuffix("-host") in YOUNG_SOURCES]
    established = (row for row in established_hosts(data)[0] if site(row) not in reserved)
    # A young site's host stands twice.
    rows += (
        young + 2 * young_hosts(rows, reserved) + sample(established, NETWORK_ESTABLISHED_ROWS, per_site=3)
    )
    write(update / "network.train.csv", rows)

    # With the later hosts in it, calibration trusts the network too much on pages.
    held_out = [row for row in update_valid if row.source == "established"]
    write(update / "network.valid.csv", read(prepared / "phishing.valid.csv") + held_out)

    with zstandard.open(data / "urls/unlabelled.sorted.txt.zst", "rt", errors="replace") as file:
        rows = [Row(line.strip(), "", "unlabelled") for line in file]
    rows = sample((row for row in rows if site(row) not in reserved), len(rows), per_site=30)
    hosts = [row for row in rows if is_bare(row)][:NETWORK_UNLABELLED_HOSTS]
    write(update / "network.unlabelled.csv", [row for row in rows if not is_bare(row)] + hosts)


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
    network = steps.add_parser("network-rows", help="add the rows of the first stage to what `rows` wrote")
    for name in ("data", "prepared", "update"):
        network.add_argument(name, type=Path)
    mean = steps.add_parser("average", help="average the old model with the new encoder and n-grams")
    for name in ("old", "encoder", "ngrams", "out"):
        mean.add_argument(name, type=Path)
    given = parser.parse_args()
    if given.step == "rows":
        write_rows(given.data, given.prepared, given.out)
    elif given.step == "network-rows":
        write_network_rows(given.data, given.prepared, given.update)
    else:
        average(given.old, given.encoder, given.ngrams, given.out)


if __name__ == "__main__":
    main()
