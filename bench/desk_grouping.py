"""Score a desk's grouping on the benchmark week, apart for the events that it was fitted to and for the others.

    python3 bench/desk_grouping.py BINARY WEEK_DIR [--keep HOME] [--fit]

Only the week's articles are collected, with no inventory. Each figure is over pairs of labelled articles.
`--fit` also prints the constants of `crates/desk/src/stories/pair.rs`. It needs scikit-learn, and beside the binary
the example that `cargo build -p threatsift-desk --example pairs` makes.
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
FITTED = ["march", "april", "may", "june"]
HELD_OUT = "late_april"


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


def fit(program: Path, home: Path, samples: dict[str, Events]) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    event_of = {
        article: (name, number)
        for name, events in samples.items()
        for number, event in enumerate(events)
        for article in event
    }
    features, labels = [], []
    for line in subprocess.run([program, home], check=True, capture_output=True).stdout.splitlines():
        pair = json.loads(line)
        one, other = (event_of.get(key(url)) for url in pair["urls"])
        # An event can run on into the next period, whose labels do not know of it. The gold events are whole.
        if one and other and (one[0] == other[0] or "gold" in (one[0], other[0])):
            features.append(pair["features"])
            labels.append(one == other)
    scaler = StandardScaler().fit(features)
    regression = LogisticRegression(max_iter=300).fit(scaler.transform(features), labels)
    weights = regression.coef_[0] / scaler.scale_
    print(f"BIAS = {regression.intercept_[0] - weights @ scaler.mean_:.2f}")
    print(f"WEIGHTS = [{', '.join(f'{weight:.2f}' for weight in weights)}]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("week", type=Path)
    parser.add_argument("--keep", type=Path, metavar="HOME", help="a new folder to leave the desk in")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    lines = (arguments.week / "events.jsonl").read_text().splitlines()
    fitted = {"gold": [[key(url) for url in json.loads(line)["urls"]] for line in lines]}
    fitted |= {name: sample(name) for name in FITTED}
    with tempfile.TemporaryDirectory() as folder:
        home = arguments.keep or Path(folder)
        story_of = stories_by_article(arguments.binary, arguments.week, home)
        if arguments.fit:
            fit(Path(arguments.binary).parent / "examples/pairs", home, fitted)
    for name, events in fitted.items():
        report(f"{name}, fitted", events, story_of)
    report(f"{HELD_OUT}, held out", sample(HELD_OUT), story_of)


if __name__ == "__main__":
    main()
