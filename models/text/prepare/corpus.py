"""The public texts, our labels for them, and the rows that we wrote."""

import hashlib
import json
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
HERE = Path(__file__).resolve().parent.parent
SENTENCE_END = re.compile(r"[.!?][\"”’)]?\s+[A-Z\"“]|\n\s*[^a-z\s]")
CHOICE = re.compile(r"\[\[(.*?)\]\]")
# The sentence heads are chosen on these publishers, and never trained on them.
HELD_OUT = {
    *("Mozilla", "curl", "Node.js", "Nextcloud", "Jenkins", "Keycloak", "Apache Solr", "FreeRADIUS"),
    *("EU CSIRTs Network", "Help Net Security", "Electron", "Kubernetes", "Krebs on Security", "hackread"),
}


class Article(NamedTuple):
    text: str
    publisher: str
    is_news: bool
    cves: list[str]


class Split(NamedTuple):
    train: list[Row]
    valid: list[Row]


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str) -> list[Row]:
        path = self.folder / f"{name}.jsonl.zst"
        lines = subprocess.run(["zstd", "-dcf", path], capture_output=True, check=True).stdout.splitlines()
        return [json.loads(line) for line in lines]

    @cached_property
    def filter_rows(self) -> list[Row]:
        return self.read("text/filter.train")

    @cached_property
    def articles(self) -> list[Article]:
        """English bulletins and news, without the articles that a test also holds."""
        tested = set((HERE / "labels/tested.txt").read_text().split())
        bulletins = [
            Article(f"{row['title']}\n{row['text']}", row["publisher"], row["kind"] == "news", row["cves"])
            for row in self.read("bulletins/texts.train")
            if row["language"] == "en" and key(row["title"]) not in tested
        ]
        feeds = (row for row in self.filter_rows if row["source"] == "news_security_2023")
        return bulletins + [Article(row["text"], row["subsource"], True, []) for row in feeds]


def key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def read_labels(task: str) -> dict[str, list[str]]:
    """Each line is a key, then a label and whatever else the task needs."""
    lines = (line.split() for line in (HERE / f"labels/{task}.txt").read_text().splitlines())
    return {fields[0]: fields[1:] for fields in lines}


def read_written(task: str, copies: int = 1, variants: int = 1) -> Iterator[tuple[str, str]]:
    """The text and label of each row. A line `[label]` starts the rows of that label.

    A plain row comes `copies` times. One with choices, as in `[[a|b]]`, gives `variants` random wordings.
    """
    label = ""
    for line in (HERE / f"written/{task}.txt").read_text().splitlines():
        if section := re.fullmatch(r"\[(\w+)\]", line):
            label = section[1]
        elif line and not line.startswith("#"):
            for _ in range(variants if CHOICE.search(line) else copies):
                text = CHOICE.sub(lambda found: random.choice(found[1].split("|")), line)
                yield re.sub(" +", " ", text).strip().replace("\\n", "\n"), label


def read_names() -> dict[str, list[str]]:
    """The names that fill each kind of slot in written rows."""
    names: dict[str, list[str]] = defaultdict(list)
    for line, slot in read_written("names"):
        names[slot] += line.split(", ")
    return names


def sentence_ranges(text: str) -> list[tuple[int, int]]:
    starts = [0, *(found.end() - 1 for found in SENTENCE_END.finditer(text))]
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


def sample(rows: list[Any], count: int) -> list[Any]:
    return random.sample(rows, min(count, len(rows)))
