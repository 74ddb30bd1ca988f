"""The text model's heads for the reader, each alone, on publishers that they were not trained on."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sklearn.metrics import precision_recall_fscore_support
from text_data import Row, parser, print_table, run

sys.path.append(str(Path(__file__).parent.parent / "models/text/prepare"))
from corpus import Corpus, sentence_ranges  # noqa: E402
from inputs import exploitation_input  # noqa: E402


def probabilities(result: Row, task: str) -> dict[str, float]:
    answer = next(answer for answer in result["answers"] if answer["task"] == task)
    return dict(zip(answer["classes"], answer["probabilities"], strict=True))


def by_class(task: str, rows: list[Row], results: list[Row]) -> Iterator[list[object]]:
    labels = [row["label"] for row in rows]
    answers = [max(found, key=found.__getitem__) for found in (probabilities(each, task) for each in results)]
    classes = sorted(set(labels))
    precisions, recalls, _, counts = precision_recall_fscore_support(labels, answers, labels=classes)
    for name, count, precision, recall in zip(classes, counts, precisions, recalls, strict=True):
        yield [f"{task}: {name}", int(count), float(precision), float(recall)]


def victims(rows: list[Row], results: list[Row]) -> list[object]:
    """A tagged name is right if it overlaps a victim's, and an event is found if one of its names is right."""
    marks = [
        [
            any(span["start"] < own["end"] and own["start"] < span["end"] for own in row["spans"])
            for span in tagged
        ]
        for row, tagged in zip(rows, (result["spans"] for result in results), strict=True)
    ]
    named = sum(bool(row["spans"]) for row in rows)
    return ["victims", named, sum(map(sum, marks)) / sum(map(len, marks)), sum(map(any, marks)) / named]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("rows", type=Path, help="the folder that models/text/prepare wrote")
    arguments.add_argument("--model", default="text", help="a model folder, in place of the built-in model")
    options = arguments.parse_args()

    def classify(texts: list[str]) -> list[Row]:
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            print(*(json.dumps({"text": text}) for text in texts), sep="\n", file=file, flush=True)
            return run(options.binary, "classify", "--model", options.model, "--input", file.name).results

    def answered(task: str) -> tuple[list[Row], list[Row]]:
        rows = [json.loads(line) for line in (options.rows / f"{task}.valid.jsonl").read_bytes().splitlines()]
        return rows, classify([row["text"] for row in rows])

    table = [row for task in ("event", "role", "exploitation") for row in by_class(task, *answered(task))]
    table.append(victims(*answered("victims")))

    articles = Corpus(Path(options.data)).read("bulletins/exploited.valid")
    sentences = [
        (index, sentence)
        for index, text in enumerate(f"{article['title']}\n{article['text']}" for article in articles)
        for start, end in sentence_ranges(text)
        if (sentence := exploitation_input(text[start:end]))
    ]
    results = classify([sentence for _, sentence in sentences])
    scores = [probabilities(result, "exploitation")["exploited"] for result in results]
    truth = {index for index, article in enumerate(articles) if article["exploited"]}
    for threshold in (0.5, 0.8, 0.9, 0.95):
        found = {index for (index, _), score in zip(sentences, scores, strict=True) if score >= threshold}
        right = len(found & truth)
        table.append(
            [f"articles, from {threshold}", len(truth), right / max(len(found), 1), right / len(truth)]
        )
    print_table(["Answer", "Rows", "Precision", "Recall"], table)


if __name__ == "__main__":
    main()
