"""Writes each task's training and validation rows for the text model's second stage."""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path

import events
import exploitation
import inputs
import roles
import security
from corpus import Corpus, Row, Split, sample

# Enough of the first stage's rows that the span head forgets nothing.
REHEARSED_SPANS = 4000


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def check_inputs() -> None:
    """The scanner's tests read the same cases, so the heads are scored on what they were trained on."""
    cut: dict[str, Callable[..., str | None]] = {
        "role": inputs.role_input,
        "exploitation": inputs.exploitation_input,
        "event": inputs.lead,
    }
    for case in read_rows(Path(__file__).with_name("inputs.jsonl")):
        assert cut[case["head"]](*case["given"]) == case["input"], case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data that models/DATA.md describes")
    parser.add_argument("spans", type=Path, help="the folder that span-data wrote")
    parser.add_argument("out", type=Path, help="the folder to write to")
    options = parser.parse_args()
    check_inputs()
    random.seed(0)

    corpus = Corpus(options.data)
    kinds, victims = events.prepare(corpus)
    rehearsed = sample(read_rows(options.spans / "train.jsonl"), REHEARSED_SPANS)
    tasks = {
        "event": kinds,
        "exploitation": exploitation.prepare(corpus),
        "role": roles.prepare(corpus),
        "spans": Split(rehearsed + victims.train, read_rows(options.spans / "valid.jsonl")),
        "victims": Split([], victims.valid),
        "security": security.prepare(corpus),
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for task, split in tasks.items():
        for name, rows in split._asdict().items():
            if rows:
                lines = (json.dumps(row) + "\n" for row in rows)
                (options.out / f"{task}.{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
