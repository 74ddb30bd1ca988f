"""Rebuilds the two word lists that ship in the binary.

zstd -dc DATA/text/filter.train.jsonl.zst | python scripts/word_lists.py
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CRATES = Path(__file__).parent.parent / "crates"
NOT_PROSE = re.compile(r"<[^<>]*>|&#?\w+;|\S*(?:://|www\.|@)\S*")
WORD = re.compile(r"[^\W\d_]{2,40}")
ORDINARY_WORDS = 10_000
ENGLISH_WORDS = 20_000


def main() -> None:
    stop_words = set((CRATES / "doc2vec/data/stop-words.txt").read_text().split())
    ordinary: Counter[str] = Counter()
    english: Counter[str] = Counter()
    for line in sys.stdin:
        row = json.loads(line)
        words = sorted(set(WORD.findall(NOT_PROSE.sub(" ", row["text"].lower()))))
        english.update(word for word in words if word.isascii())
        if row["label"] == "other" and not row.get("suspect"):
            ordinary.update(word for word in words if word not in stop_words)

    counted = (f"{word} {count}\n" for word, count in ordinary.most_common(ORDINARY_WORDS))
    (CRATES / "doc2vec/data/ordinary-words.txt").write_text("".join(counted))
    listed = sorted(f"{word}\n" for word, _ in english.most_common(ENGLISH_WORDS))
    (CRATES / "scan/data/english-words.txt").write_text("".join(listed))


if __name__ == "__main__":
    main()
