"""Reproduces the text filter paper's Tables 3 and 6 to 9 and Figures 2 to 4, each beside the paper's figures.

The tables are printed as Markdown; the models and the three figures are written to --out.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from text_data import is_security, long_enough, parser, print_table, read_split, run, sample, write_rows

# The window changes the paper's scores, which it could not in DBOW without word training.
BASELINE = {"mode": "dbow-words", "dimensions": 300, "epochs": 400}
BEST = {"mode": "dbow-words", "dimensions": 200, "epochs": 100}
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
            "valid": sample(long_enough(read_split(options.data, "valid")), options.texts),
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

    def bert(self) -> Trial:
        command = ("train", "--preset", "filter", "--base", self.base, "--valid", self.files["valid"])
        return self.trial("bert", "balanced", *command)

    def table_6(self, trial: Trial) -> Iterator[list[object]]:
        """Each epoch of one run, on the validation rows. The model that is kept is the best of them."""
        history = json.loads((trial.model / "threatsift.json").read_text())["history"]
        for (epochs, paper), point in zip(TABLE_6.items(), history, strict=True):
            figures = [
                *(point["agreements"][0][name] for name in ("precision", "recall", "f1")),
                point["scores"][0][1],
            ]
            yield [epochs, " / ".join(f"{figure:.2f}" for figure in figures), paper]

    def table_3(self) -> Iterator[list[object]]:
        for change, paper in TABLE_3:
            name = " ".join(f"{setting} {value}" for setting, value in change.items()) or "baseline"
            yield [name, self.doc2vec("varied", {"preset": "paper", **BASELINE, **change}).measures, paper]

    def draw_curves(self, trials: dict[str, Trial], name: str) -> None:
        figure, panels = plt.subplots(1, len(trials), figsize=(8, 3), sharey=True, layout="constrained")
        for panel, (title, trial) in zip(panels, trials.items(), strict=True):
            curve = ("doc2vec", "curve", "--model", trial.model, "--data", self.files["test"], "--steps", 50)
            points = run(self.binary, *curve).results
            for measure in ("precision", "recall", "f1", "accuracy"):
                panel.plot(
                    [point["threshold"] for point in points],
                    [point[measure] for point in points],
                    label=measure,
                )
            panel.set(title=title, xlabel="similarity threshold")
        panels[0].legend()
        with plt.rc_context({"svg.fonttype": "none"}):
            figure.savefig(self.out / name, metadata={"Date": None, "Creator": None})

    def heat_map(self, trial: Trial, name: str) -> None:
        run(self.binary, "similarity", "--model", trial.model, "--svg", self.out / name, *HEAT_MAP_TEXTS)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--out", type=Path, required=True)
    arguments.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--documents", type=int, default=10_000, help="security documents for Doc2Vec")
    arguments.add_argument(
        "--balanced", type=int, default=10_000, help="labelled rows for BERT and regression"
    )
    arguments.add_argument("--texts", type=int, default=2_000, help="validation rows, and test rows")
    experiments = Experiments(arguments.parse_args())

    print_table(["Table 3", *MEASURES], experiments.table_3())
    bert = experiments.bert()
    print_table(["Table 6: epochs", *MEASURES], experiments.table_6(bert))

    nearest = experiments.doc2vec("nearest", {"preset": "paper", **BEST})
    logistic = experiments.doc2vec("logistic", {"preset": "paper", "scorer": "logistic", **BEST}, "balanced")
    defaults = experiments.doc2vec("defaults", {})
    compared = [
        ("Doc2Vec", nearest, "0.83 / 0.51 / 0.63 / 0.83", "1,084,372 rows, 16-18 h on 8 CPUs"),
        ("BERT", bert, TABLE_6[1], "542,186 rows, 6-18 h on 4 V100"),
        ("Doc2Vec + regression", logistic, "0.29 / 0.49 / 0.36 / 0.50", ""),
        ("Doc2Vec, our defaults", defaults, "", ""),
    ]
    print_table(
        ["Tables 7 to 9", *MEASURES, "Training", "The paper"],
        (
            [name, trial.measures, paper, f"{trial.rows:,} rows, {trial.cpu_seconds:.0f} CPU s", cost]
            for name, trial, paper, cost in compared
        ),
    )
    experiments.draw_curves({"The paper's settings": nearest, "Our defaults": defaults}, "figure-2.svg")
    experiments.heat_map(nearest, "figure-3.svg")
    experiments.heat_map(bert, "figure-4.svg")


if __name__ == "__main__":
    main()
