"""Doc2Vec filters with the default settings, trained on samples of filter.train and measured on filter.test."""

import tempfile
from pathlib import Path

from text_data import Row, is_security, parser, print_table, read_split, run, sample, split_file, write_rows


def main() -> None:
    options = parser(__doc__).parse_args()
    train = [row for row in read_split(options.data, "train") if not row.get("suspect")]
    security = [row for row in train if is_security(row)]
    corpora = [
        (f"{count:,} security rows", sample(security, count)) for count in (100, 500, 5000, len(security))
    ]
    corpora.append(("30,000 labelled rows", sample(train, 30_000)))

    def measure(name: str, rows: list[Row]) -> list[object]:
        with tempfile.TemporaryDirectory() as model:
            data = write_rows(Path(model) / "rows.jsonl", rows)
            trained = run(options.binary, "doc2vec", "train", "--data", data, "--out", model)
            tested = run(options.binary, "eval", "--model", model, "--data", split_file(options.data, "test"))
        figures = [tested.results[0][figure] for figure in ("auc", "accuracy", "precision", "recall")]
        return [name, trained.results[0]["threshold"], *figures, f"{trained.cpu_seconds:.1f}"]

    header = ["Trained on", "Threshold", "AUC", "Accuracy", "Precision", "Recall", "Training, CPU s"]
    print_table(header, (measure(*corpus) for corpus in corpora))


if __name__ == "__main__":
    main()
