"""The filter's quality on the four test sets, through `threatsift text`."""

from collections.abc import Iterator

from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support, roc_auc_score
from text_data import Row, is_security, parser, print_table, read_split, run, split_file

TESTS = ["test", "test-news", "test-long", "test-titles"]
# About what a general technology feed holds.
STREAM_SHARE = 0.1


def quality(labels: list[bool], results: list[Row]) -> list[object]:
    scores = [result["security"] for result in results]
    figures = [roc_auc_score(labels, scores)]
    for kept in ([score >= 0.5 for score in scores], [result["relevant"] for result in results]):
        figures += [accuracy_score(labels, kept), f1_score(labels, kept)]
    undecided = sum(result.get("note", "").startswith("cannot tell") for result in results)
    return [len(labels), *map(float, figures), undecided]


def in_a_stream(labels: list[bool], results: list[Row]) -> Iterator[list[object]]:
    """Precision, recall and F1 at each threshold, with the rows weighted so that security is rare."""
    share = sum(labels) / len(labels)
    weights = [STREAM_SHARE / share if label else (1 - STREAM_SHARE) / (1 - share) for label in labels]
    for threshold in (step / 20 for step in range(6, 20)):
        kept = [result["security"] >= threshold or "note" in result for result in results]
        figures = precision_recall_fscore_support(labels, kept, average="binary", sample_weight=weights)
        yield [threshold, *map(float, figures[:3])]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--model", help="a model folder, in place of the built-in filter")
    arguments.add_argument(
        "--threshold", action="store_true", help="show each threshold on filter.valid instead"
    )
    options = arguments.parse_args()
    model = ["--model", options.model] if options.model else []

    def judge(split: str) -> tuple[list[bool], list[Row]]:
        labels = [is_security(row) for row in read_split(options.data, split)]
        return labels, run(options.binary, "text", *model, "--input", split_file(options.data, split)).results

    if options.threshold:
        print_table(["Threshold", "Precision", "Recall", "F1"], in_a_stream(*judge("valid")))
    else:
        header = ["Set", "Rows", "AUC", "Accuracy at 0.5", "F1 at 0.5", "Accuracy as kept", "F1 as kept"]
        print_table([*header, "Cannot tell"], ([split, *quality(*judge(split))] for split in TESTS))


if __name__ == "__main__":
    main()
