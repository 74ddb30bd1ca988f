"""Rows for the filter: the mended rows, the written ones, and enough of the rest that it forgets nothing."""

import json
import re
from collections import defaultdict

from corpus import HERE, Corpus, Row, Split, key, read_labels, read_written, sample

# Most rows are cut to about a feed summary, which costs far less; a few stay whole.
CUT_CHARACTERS = 240
WHOLE_ROWS = 1000
# How many rows a source gives, beside those that we labelled.
USUAL_ROWS = 500
ROWS = {
    "people_lobsters": 45_000,
    "se_titles_security": 4000,
    "se_titles_tech": 3000,
    "news_security_2023": 3500,
    "news_tech_2023": 2500,
    "news_general_2023": 1000,
}
# Readers chose these rows' tags knowing the article, so a tag stands where the headline alone is unclear.
TAGGED_BY_READERS = "people_lobsters"
WRITTEN_COPIES = 3
VALID_ROWS = 10_000


def labelled(row: Row, label: str) -> Row:
    return {"text": re.sub(r"\s\S*$", "", f"{row['text']} "[:CUT_CHARACTERS]), "label": label}


def prepare(corpus: Corpus) -> Split:
    labels = read_labels("security")
    train: list[Row] = []
    rest = defaultdict(list)
    for row in corpus.filter_rows:
        [label] = labels.get(key(row["text"]), [None])
        if label == "unclear":
            if row["source"] == TAGGED_BY_READERS:
                train.append(labelled(row, row["label"]))
        elif label:
            train.append(labelled(row, label))
        elif not row.get("suspect"):
            rest[row["source"]].append(row)
    for source, rows in rest.items():
        train += [labelled(row, row["label"]) for row in sample(rows, ROWS.get(source, USUAL_ROWS))]
    long = [row for rows in rest.values() for row in rows if len(row["text"]) > 2 * CUT_CHARACTERS]
    train += [{"text": row["text"], "label": row["label"]} for row in sample(long, WHOLE_ROWS)]
    train += [{"text": text, "label": label} for text, label in read_written("security", WRITTEN_COPIES)]
    train += [json.loads(line) for line in (HERE / "senses.jsonl").read_bytes().splitlines()]
    valid = [row for row in corpus.read("text/filter.valid") if not row.get("suspect")]
    return Split(train, [{"text": row["text"], "label": row["label"]} for row in sample(valid, VALID_ROWS)])
