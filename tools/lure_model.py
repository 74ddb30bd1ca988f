"""Trains the model of lures' wording: a linear classifier on word vectors, folded into a weight for each stem."""

import argparse
import html
import json
import random
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import wordfreq
import zstandard
from mails import read_mails
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from word_vectors import Array, Encoder

FOLDER = Path(__file__).parent.parent / "models/lures"
ORDINARY = "ordinary"
# How many of each language's commonest words get a vector.
LANGUAGES = {"en": 13_000, "de": 11_000, "pt": 8_000, "es": 7_000, "fr": 7_000, "nl": 8_000, "it": 6_000}
LANGUAGES |= {"pl": 3_000, "ru": 4_000, "sv": 2_000, "tr": 2_000, "ja": 2_500, "zh": 2_000}
# These three, `stems` and the order of the kinds are the same in crates/scan/src/mail/wording.rs.
STEM_LETTERS = 7
WINDOW = 32
WEIGHT_STEP = 0.25

DIMENSIONS = 320

Example = tuple[list[str], str]


def stems(text: str) -> list[str]:
    """The first letters of each word, without accents; in a script with no spaces, each pair of characters."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).lower()
    found = []
    for run in re.findall(r"[\u3040-\u9fff]+|[^\W\d_\u3040-\u9fff]+", plain):
        if "\u3040" <= run[0] <= "\u9fff":
            found += [run[at : at + 2] for at in range(len(run) - 1)]
        elif len(run) > 1:
            found.append(run[:STEM_LETTERS])
    return found


def read_sentences() -> dict[str, list[str]]:
    sections = re.split(r"^\[(\w+)\]\n", (FOLDER / "sentences.txt").read_text(), flags=re.MULTILINE)[1:]
    return {kind: text.strip().splitlines() for kind, text in zip(sections[::2], sections[1::2], strict=True)}


def stem_vectors(sentences: list[str], cache: Path) -> tuple[list[str], Array]:
    """A stem's vector is that of its commonest word."""
    own = re.findall(r"[^\W\d_\u3040-\u9fff]+", " ".join(sentences).lower())
    ranked = [
        (rank / size, word)
        for language, size in LANGUAGES.items()
        for rank, word in enumerate(wordfreq.top_n_list(language, size))
    ]
    word_of: dict[str, str] = {}
    for word in [word for _, word in sorted(ranked)] + own:
        for stem in stems(word):
            word_of.setdefault(stem, word)
    saved = dict(zip(*np.load(cache).values(), strict=True)) if cache.exists() else {}
    if new := [stem for stem in word_of if stem not in saved]:
        saved.update(zip(new, Encoder().encode([word_of[stem] for stem in new]), strict=True))
        np.savez(cache, stems=list(saved), vectors=list(saved.values()))
    vectors = np.array([saved[stem] for stem in word_of])
    vectors -= vectors.mean(0)
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    # Half-way to whitening, so that the few broad directions do not drown the rest.
    vectors = vectors @ axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25
    vectors /= np.linalg.norm(vectors, axis=1).mean()
    return list(word_of), vectors.astype(np.float32)


def windows(words: list[str]) -> list[list[str]]:
    return [words[start : start + WINDOW] for start in range(0, max(len(words) - WINDOW // 2, 1), WINDOW)]


def real_ordinary_text(data: Path, draw: random.Random) -> Iterator[list[str]]:
    by_sender: dict[str, list[list[str]]] = defaultdict(list)
    for mail in read_mails(data):
        if mail.label == "legit" and mail.part == "train":
            text = re.sub(r"(?is)<(style|head)\b.*?</\1>|<[^>]*>|https?://\S+", " ", mail.bodies())
            by_sender[mail.sender] += windows(stems(html.unescape(text)))[:12]
    for passages in by_sender.values():
        yield from draw.sample(passages, min(len(passages), 60))
    with zstandard.open(data / "text/filter.valid.jsonl.zst", "rt") as file:
        for line in draw.sample(list(file), 3_000):
            yield stems(json.loads(line)["text"][:400])[:WINDOW]


def examples(sentences: dict[str, list[str]], data: Path) -> Iterator[Example]:
    """Passages of one or two sentences. Every language's common words pad both classes, so that the language
    of a mail says nothing."""
    draw = random.Random(1)
    common = [
        [
            stem
            for word in draw.choices(words, [1 / (rank + 8) for rank in range(len(words))], k=20_000)
            for stem in stems(word)
        ]
        for words in (wordfreq.top_n_list(language, size) for language, size in LANGUAGES.items())
    ]

    def padding(most: int) -> list[str]:
        return draw.sample(draw.choice(common[:7] * 2 + common), draw.randint(0, most))

    for kind, own in sentences.items():
        for sentence in own * 12:
            passage = stems(" ".join([sentence, *draw.sample(own, draw.choice([0, 0, 0, 1]))]))
            # With words left out, no one word can carry a sentence.
            kept = [stem for stem in passage if draw.random() < 0.85]
            yield (kept + padding(10))[:WINDOW], kind
    yield from ((padding(WINDOW), ORDINARY) for _ in range(6_000))
    yield from ((passage, ORDINARY) for passage in real_ordinary_text(data, draw))


def write(known: list[str], vectors: Array, model: LogisticRegression, kinds: list[str]) -> None:
    """Records in the order of their keys: a stem's CRC-32, then its weight for each kind of lure, against ordinary
    text. The empty stem holds the biases."""
    lures = [list(model.classes_).index(kind) for kind in kinds if kind != ORDINARY]
    ordinary = list(model.classes_).index(ORDINARY)
    shared, own = np.split(model.coef_.T, [DIMENSIONS])
    weights = np.vstack([vectors @ shared + own, model.intercept_])
    levels = (
        np.round((weights[:, lures] - weights[:, [ordinary]]) / WEIGHT_STEP).clip(-127, 127).astype(np.int8)
    )
    records = {zlib.crc32(stem.encode()): row for stem, row in zip([*known, ""], levels, strict=True)}
    with (FOLDER / "weights.bin").open("wb") as file:
        file.writelines(key.to_bytes(4, "big") + records[key].tobytes() for key in sorted(records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mail/ and text/")
    parser.add_argument("cache", type=Path, help="an .npz file that keeps the word vectors between runs")
    given = parser.parse_args()
    sentences = read_sentences()
    known, vectors = stem_vectors([line for lines in sentences.values() for line in lines], given.cache)
    place = {stem: index for index, stem in enumerate(known)}
    rows = [(sorted(set(passage)), kind) for passage, kind in examples(sentences, given.data) if passage]
    cells = [
        (len(passage) ** -0.5, row, place[stem])
        for row, (passage, _) in enumerate(rows)
        for stem in passage
        if stem in place
    ]
    values, *indices = zip(*cells, strict=True)
    counts = sparse.csr_matrix((values, indices), shape=(len(rows), len(known)), dtype=np.float32)
    # The vectors carry a weight over to other words and languages, and a stem's own column corrects it.
    features = sparse.hstack([sparse.csr_matrix(counts @ vectors), counts], format="csr")
    model = LogisticRegression(C=10, max_iter=100).fit(features, [kind for _, kind in rows])

    write(known, vectors, model, list(sentences))


if __name__ == "__main__":
    main()
