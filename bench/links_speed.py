"""Times `threatsift url`, `sweep` and `scan` of mail as whole processes, and `fraudurl` beside them.

The log is Squid's. Its hosts are the popular ones and those of real browser requests, drawn by Zipf's law.
Of its lines 70% are tunnels, 28% repeat a real request, and 2% are URLs that come once.
"""

import argparse
import csv
import os
import random
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from urllib.parse import urlsplit

import zstandard
from links_quality import read
from mail_quality import read_mails

FRAUDURL_URLS = 20_000
COLD_STARTS = 15
MAIL_COPIES = 5
LINES_PER_WRITE = 100_000


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(*command: object) -> Cost:
    """A child's own account of its memory would include this script's, so its peak is read while it runs."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while True:
        pid, status, usage = os.wait4(process.pid, os.WNOHANG)
        if pid:
            break
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1]) / 1024
        time.sleep(0.001 if time.perf_counter() - start < 0.1 else 0.01)
    if status != 0:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def report(name: str, count: int, cost: Cost) -> None:
    times = f"{cost.seconds:.3f} | {cost.cpu_seconds:.3f}"
    print(
        f"| {name} | {count:,} | {times} | {count / cost.seconds:,.0f} | {cost.megabytes:.0f} |", flush=True
    )


def unlabelled_urls(data: Path, count: int) -> list[str]:
    with zstandard.open(
        data / "urls/unlabelled.sorted.txt.zst", "rt", encoding="utf-8", errors="replace"
    ) as file:
        return random.Random(1).sample([line.strip() for line in file], count)


def write_urls(path: Path, urls: list[str]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "url"), *enumerate(urls)])
    return path


def write_log(path: Path, lines: int, data: Path, rare: list[str]) -> Path:
    generator = random.Random(1)
    requests = [row["url"] for row in read(data / "urls/ads.test-2024.csv.zst")]
    hosts = sorted(
        {*(data / "lists/popular-hosts.txt").read_text().split(), *(urlsplit(url).netloc for url in requests)}
    )
    generator.shuffle(hosts)
    tunnels = [f"CONNECT {host.partition(':')[0]}:443" for host in hosts]
    pages = [f"GET {url.partition('?')[0]}" for url in requests]
    tunnel_ranks, page_ranks = (
        list(accumulate(1 / rank for rank in range(1, len(drawn) + 1))) for drawn in (tunnels, pages)
    )
    clients = [f"10.0.{client // 250}.{client % 250}" for client in range(2000)]
    with path.open("w") as file:
        for first in range(0, lines, LINES_PER_WRITE):
            count = min(LINES_PER_WRITE, lines - first)
            asked = generator.choices(tunnels, cum_weights=tunnel_ranks, k=count * 70 // 100)
            asked += generator.choices(pages, cum_weights=page_ranks, k=count * 28 // 100)
            once = generator.choices(rare, k=count - len(asked))
            asked += [f"GET {url.replace(' ', '').rstrip('/')}/{first + row}" for row, url in enumerate(once)]
            generator.shuffle(asked)
            when = f"{1_700_000_000 + first // 1000}.125"
            file.writelines(
                f"{when}     43 {client} TCP_MISS/200 509 {request} - HIER_DIRECT/192.0.2.1 text/html\n"
                for client, request in zip(generator.choices(clients, k=count), asked, strict=True)
            )
    return path


def write_mails(folder: Path, data: Path) -> int:
    """Several copies of the legitimate mails, so that loading the models does not count."""
    folder.mkdir()
    mails = [mail.raw for mail in read_mails(data) if mail.label == "legit"] * MAIL_COPIES
    for number, mail in enumerate(mails):
        (folder / f"{number}.eml").write_bytes(mail)
    return len(mails)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="the folder that holds urls/, lists/ and mail/")
    parser.add_argument(
        "--fraudurl", type=Path, help="the peer's command, from `pip install fraudurl==1.0.1`"
    )
    parser.add_argument("--lines", type=int, default=10_000_000, help="the length of the log")
    parser.add_argument(
        "--distinct-sites", type=int, default=0, help="also sweep this many sites, each seen once"
    )
    arguments = parser.parse_args()
    tests = ("phishing.test", "phishing.test-2026")
    urls = sorted({row["url"] for name in tests for row in read(arguments.data / "urls" / f"{name}.csv.zst")})
    random.Random(1).shuffle(urls)

    print("| Job | Inputs | Seconds | CPU seconds | Inputs a second | Peak MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        product = (arguments.binary, "--home", folder)
        starts = [run(*product, "url", url) for url in urls[:COLD_STARTS]]
        median = statistics.median_low(cost.seconds for cost in starts)
        report("`url`, one URL (median)", 1, next(cost for cost in starts if cost.seconds == median))
        for kind, distinct in [("test", urls), ("unlabelled", unlabelled_urls(arguments.data, len(urls)))]:
            table = write_urls(folder / "all.csv", distinct)
            report(f"`url`, {kind} URLs", len(distinct), run(*product, "url", "--input", table))
            if arguments.fraudurl:
                some = write_urls(folder / "some.csv", distinct[:FRAUDURL_URLS])
                cost = run(arguments.fraudurl, some, "--quiet", "-o", folder / "out.csv")
                report(f"`fraudurl`, {kind} URLs", FRAUDURL_URLS, cost)
        mails = write_mails(folder / "mail", arguments.data)
        report("`scan`, legitimate mails", mails, run(*product, "scan", folder / "mail"))
        log = write_log(folder / "access.log", arguments.lines, arguments.data, urls)
        report("`sweep`, a proxy's log", arguments.lines, run(*product, "sweep", log))
        if arguments.distinct_sites:
            with log.open("w") as file:
                line = "1700000000 1 10.0.0.1 TCP_TUNNEL/200 1 CONNECT garden{}.org:443 - HIER_DIRECT/- -\n"
                file.writelines(map(line.format, range(arguments.distinct_sites)))
            report("`sweep`, every site new", arguments.distinct_sites, run(*product, "sweep", log))


if __name__ == "__main__":
    main()
