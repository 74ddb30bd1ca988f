"""Reproduces the text filter paper's Tables 3 and 6 to 9 and Figures 2 to 4, each beside the paper's figures.

The tables are printed as Markdown; the models and the two heat maps are written to --out.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from text_data import Row, is_security, long_enough, parser, print_table, read_split, run, sample, write_rows

BASELINE = {"dimensions": 300, "epochs": 400}
BEST = {"dimensions": 200, "epochs": 100}
# What is changed from the baseline, and the paper's precision, recall, F1 and accuracy.
TABLE_3: list[tuple[dict[str, object], str]] = [
    ({}, "0.85 / 0.43 / 0.57 / 0.81"),
    ({"dimensions": 200}, "0.80 / 0.53 / 0.64 / 0.82"),
    ({"dimensions": 100}, "0.87 / 0.45 / 0.59 / 0.82"),
    ({"epochs": 300}, "0.87 / 0.44 / 0.58 / 0.82"),
    ({"epochs": 200}, "0.88 / 0.45 / 0.60 / 0.82"),
    ({"epochs": 100}, "0.87 / 0.48 / 0.62 / 0.83"),
    ({"mode": "dm"}, "0.87 / 0.35 / 0.50 / 0.80"),
    ({"min-count": 10}, "0.96 / 0.40 / 0.56 / 0.82"),
    ({"window": 10}, "0.93 / 0.42 / 0.58 / 0.82"),
    ({"subsampling": 0.001}, "0.98 / 0.38 / 0.55 / 0.82"),
]
TABLE_6 = {1: "0.92 / 0.90 / 0.91 / 0.90", 2: "0.91 / 0.88 / 0.89 / 0.88", 3: "0.91 / 0.87 / 0.87 / 0.87"}
MEASURES = ["Precision / recall / F1 / accuracy", "The paper"]
HEAT_MAP_TEXTS = [
    "Attackers exploit a buffer overflow in the router to run code remotely",
    "A phishing campaign installs malware that steals bank passwords",
    "The team won the cup final with a goal in the last minute",
    "Bake the bread for forty minutes and let it cool",
    "A virus can raise the risk of a heart attack in vulnerable patients",
    "The striker exploited a breach in the defence and launched an attack",
]


@dataclass
class Trial:
    model: Path
    rows: int
    cpu_seconds: float
    measures: str


class Experiments:
    def __init__(self, options: argparse.Namespace) -> None:
        self.binary, self.out, self.base = options.binary, options.out, options.base
        self.out.mkdir(parents=True, exist_ok=True)
        train = long_enough(read_split(options.data, "train"))
        security = [row for row in train if is_security(row)]
        other = [row for row in train if not is_security(row) and not row.get("suspect")]
        half = options.balanced // 2
        self.rows = {
            "security": sample(security, options.documents),
            "balanced": sample(security, half) + sample(other, half),
            "test": sample(long_enough(read_split(options.data, "test")), options.texts),
        }
        self.files = {name: write_rows(self.out / f"{name}.jsonl", rows) for name, rows in self.rows.items()}

    def trial(self, name: str, data: str, *command: object) -> Trial:
        model = self.out / name
        trained = run(self.binary, *command, "--data", self.files[data], "--out", model)
        results = run(self.binary, "text", "--model", model, "--input", self.files["test"]).results
        labels, kept = [is_security(row) for row in self.rows["test"]], [row["relevant"] for row in results]
        figures = precision_recall_fscore_support(labels, kept, average="binary", zero_division=0)[:3]
        measures = " / ".join(f"{figure:.2f}" for figure in (*figures, accuracy_score(labels, kept)))
        return Trial(model, len(self.rows[data]), trained.cpu_seconds, measures)

    def doc2vec(self, name: str, settings: dict[str, object], data: str = "security") -> Trial:
        flags = [f"--{setting}={value}" for setting, value in settings.items()]
        return self.trial(name, data, "doc2vec", "train", *flags)

    def bert(self, epochs: int) -> Trial:
        command = ("train", "--preset", "filter", "--base", self.base, "--epochs", epochs)
        return self.trial(f"bert-{epochs}", "balanced", *command)

    def table_3(self) -> Iterator[list[object]]:
        for change, paper in TABLE_3:
            name = " ".join(f"{setting} {value}" for setting, value in change.items()) or "baseline"
            yield [name, self.doc2vec("varied", {"preset": "paper", **BASELINE, **change}).measures, paper]

    def curve(self, trial: Trial) -> list[Row]:
        curve = ("doc2vec", "curve", "--model", trial.model, "--data", self.files["test"], "--steps", 10)
        return run(self.binary, *curve).results

    def heat_map(self, trial: Trial, name: str) -> None:
        run(self.binary, "similarity", "--model", trial.model, "--svg", self.out / name, *HEAT_MAP_TEXTS)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--out", type=Path, required=True)
    arguments.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--documents", type=int, default=100_000, help="security documents for Doc2Vec")
    arguments.add_argument(
        "--balanced", type=int, default=40_000, help="labelled rows for BERT and regression"
    )
    arguments.add_argument("--texts", type=int, default=10_000, help="test rows")
    experiments = Experiments(arguments.parse_args())

    print_table(["Table 3", *MEASURES], experiments.table_3())
    berts = {epochs: experiments.bert(epochs) for epochs in TABLE_6}
    print_table(["Table 6: epochs", *MEASURES], ([n, berts[n].measures, TABLE_6[n]] for n in TABLE_6))

    nearest = experiments.doc2vec("nearest", {"preset": "paper", **BEST})
    logistic = experiments.doc2vec("logistic", {"preset": "paper", "scorer": "logistic", **BEST}, "balanced")
    compared = [
        ("Doc2Vec", nearest, "0.83 / 0.51 / 0.63 / 0.83", "1,084,372 rows, 16-18 h on 8 CPUs"),
        ("BERT", berts[1], TABLE_6[1], "542,186 rows, 6-18 h on 4 V100"),
        ("Doc2Vec + regression", logistic, "0.29 / 0.49 / 0.36 / 0.50", ""),
        ("Doc2Vec, our defaults", experiments.doc2vec("defaults", {}), "", ""),
    ]
    print_table(
        ["Tables 7 to 9", *MEASURES, "Training", "The paper"],
        (
            [name, trial.measures, paper, f"{trial.rows:,} rows, {trial.cpu_seconds:.0f} CPU s", cost]
            for name, trial, paper, cost in compared
        ),
    )
    header = ["Figure 2: threshold", "Precision", "Recall", "F1", "Accuracy"]
    print_table(header, (list(point.values()) for point in experiments.curve(nearest)))
    experiments.heat_map(nearest, "figure-3.svg")
    experiments.heat_map(berts[1], "figure-4.svg")


if __name__ == "__main__":
    main()
