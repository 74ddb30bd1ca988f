"""Score a desk's grouping on the benchmark week, apart for the events that it was fitted to and for the others.

    python3 bench/desk_grouping.py BINARY WEEK_DIR [--keep HOME]

Only the week's articles are collected, with no inventory. Each figure is over pairs of labelled articles.
"""

import argparse
import hashlib
import itertools
import json
import re
import subprocess
import tempfile
from pathlib import Path

Events = list[list[str]]


def key(url: str) -> str:
    address = re.sub(r"^https?://(www\.)?", "", re.split("[?#]", url)[0]).rstrip("/")
    return hashlib.sha256(address.encode()).hexdigest()[:10]


def stories_by_article(binary: str, week: Path, home: Path) -> dict[str, int]:
    def run(*words: str | Path) -> str:
        return subprocess.run(
            [binary, "--home", home, *words], check=True, capture_output=True, text=True
        ).stdout

    run("init", "--empty")
    for feed in sorted(week.glob("days/*/*.rss")):
        folder = home / "feeds" / feed.stem
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{feed.parent.name}.rss").write_bytes(feed.read_bytes())
    run("source", "add", *sorted((home / "feeds").iterdir()))
    run("collect")
    stories = map(json.loads, filter(None, run("export").split("\n")))
    return {key(url): story["id"] for story in stories for url in story["articles"]}


def sample(name: str) -> Events:
    events: Events = []
    for line in Path(__file__).with_name(f"desk_grouping_{name}.txt").read_text().splitlines():
        if not line.startswith("#"):
            name, articles = line.rsplit(": ", 1)
            events += [[article] for article in articles.split()] if name == "alone" else [articles.split()]
    return events


def report(name: str, events: Events, story_of: dict[str, int]) -> None:
    articles = [
        (event, story_of.get(article, article)) for event, each in enumerate(events) for article in each
    ]
    pairs = [(one[0] == other[0], one[1] == other[1]) for one, other in itertools.combinations(articles, 2)]
    right, true, joined = sum(map(all, pairs)), sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    print(
        f"{name}: {len(articles)} articles, {true} pairs, precision {right / joined:.3f}, recall {right / true:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("week", type=Path)
    parser.add_argument("--keep", type=Path, metavar="HOME", help="a new folder to leave the desk in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        story_of = stories_by_article(arguments.binary, arguments.week, arguments.keep or Path(folder))
    lines = (arguments.week / "events.jsonl").read_text().splitlines()
    gold = [[key(url) for url in json.loads(line)["urls"]] for line in lines]
    report("gold, fitted", gold[0::2], story_of)
    report("gold, held out", gold[1::2], story_of)
    report("April, fitted", sample("april"), story_of)
    report("May, held out", sample("may"), story_of)


if __name__ == "__main__":
    main()
