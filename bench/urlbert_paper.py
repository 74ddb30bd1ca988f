"""Reproduces urlBERT's Tables 1 to 5 and Figures 3 and 4, and adds an ablation of its pre-training objectives.

    pip install zstandard
    python bench/urlbert_paper.py target/release/threatsift DATA_DIR OUT_DIR [--scale 1] [--base DIR]

Prints Markdown, and writes the figures to OUT_DIR. Finished runs are kept there, so it can be stopped and restarted;
give another binary a new folder.
"""

import argparse
import csv
import io
import json
import math
import random
import re
import statistics
import subprocess
from pathlib import Path

import zstandard

TOPICS = {"Games", "Health", "Kids", "Reference", "Shopping"}
TASKS = {"phishing": ("phishing", "test"), "ads": ("ads", "test-2024"), "topics": ("topic", "test")}
POOLINGS = ["layer-0", "layer-1", "layer-2", "cls", "concat", "mean", "max", "min", "weighted", "attention"]
ALL = "mlm,contrastive,adversarial"
# Each arm's objectives, and the share of its steps that take MLM alone.
ARMS = {
    "MLM": ("mlm", 0),
    "+ contrastive": ("mlm,contrastive", 0),
    "+ adversarial": (ALL, 0),
    "staged": (ALL, 0.9),
}
ROWS, VALID_ROWS, TEST_ROWS, MLM_STEPS = 30_000, 3_000, 20_000, 5_000


class Lab:
    def __init__(self, options: argparse.Namespace) -> None:
        self.binary, self.data, self.out, self.scale = (
            options.binary.resolve(),
            options.data.resolve(),
            options.out.resolve(),
            options.scale,
        )
        base = f"--base {options.base}"
        self.methods = {
            "BiLSTM": f"{base} --head bilstm",
            "TextCNN": f"{base} --head textcnn",
            "urlBERT": f"{base} --head cls",
            "urlBERT (FT-TM)": f"{base} --head cnn --frozen-epochs 2",
        }
        self.base = base
        self.out.mkdir(parents=True, exist_ok=True)
        for task, (stem, test) in TASKS.items():
            for split, name, rows in [
                ("train", "train", None),
                ("valid", "valid", VALID_ROWS),
                ("test", test, TEST_ROWS),
            ]:
                self.prepare(
                    self.data / f"urls/{stem}.{name}.csv.zst", self.out / f"{task}.{split}.csv", rows
                )

    @staticmethod
    def prepare(source: Path, target: Path, most: int | None) -> None:
        """Ads and trackers are one class, and only the paper's five topics are kept."""
        if target.exists():
            return
        with zstandard.open(source, "rb") as raw:
            rows = [
                (row["url"], row["label"]) for row in csv.DictReader(io.TextIOWrapper(raw, encoding="utf-8"))
            ]
        rows = [
            (url, label.replace("tracker", "ad"))
            for url, label in rows
            if label in TOPICS or "topic" not in source.name
        ]
        random.Random(0).shuffle(rows)
        with target.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("url", "label"), *rows[:most]])

    def run(self, line: str) -> str:
        return subprocess.run(
            [self.binary, *line.split()], check=True, stdout=subprocess.PIPE, text=True, cwd=self.out
        ).stdout

    def produce(self, line: str) -> Path:
        """The model that a command line makes, in a folder named after the line."""
        words = [Path(word).name.removeprefix("--") for word in line.split() if "valid" not in word]
        folder = self.out / "_".join(words)[:240]
        if not folder.exists():
            self.run(f"{line} --out {folder}")
        return folder

    def train(self, flags: str, tasks: list[str], rows: int = ROWS, seed: int = 0) -> Path:
        files = " ".join(
            f"--data {self.out}/{task}.train.csv --valid {self.out}/{task}.valid.csv" for task in tasks
        )
        return self.produce(
            f"train {files} --max-rows {int(rows * self.scale)} --epochs 3 --seed {seed} {flags}"
        )

    def figures(self, model: Path, task: str) -> dict[str, float]:
        kept = model / f"{task}.figures.json"
        if not kept.exists():
            kept.write_text(self.run(f"eval --model {model} --data {self.out}/{task}.test.csv"))
        figures = json.loads(kept.read_text())
        return {name: 100 * figures[name] for name in ("accuracy", "precision", "recall", "f1")}

    def accuracy(self, flags: str, task: str, rows: int = ROWS, seed: int = 0) -> float:
        return self.figures(self.train(flags, [task], rows, seed), task)["accuracy"]

    def draw(self, name: str, models: dict[str, Path]) -> None:
        links = [self.out / label.replace(" ", "") for label in models]
        for link, model in zip(links, models.values(), strict=True):
            link.unlink(missing_ok=True)
            link.symlink_to(model.name)
        others = " ".join(f"--compare {link.name}" for link in links[1:])
        self.run(f"eval --model {links[0].name} {others} --data phishing.test.csv --report {name}")

    def pretrained(self, objectives: str, mlm_first: float) -> Path:
        """Equal compute: each arm gets as many steps as take the time of MLM_STEPS on this machine."""
        pieces, speeds = self.out / "pieces", self.out / "speeds.json"
        corpus = self.data / "urls/unlabelled.sorted.txt.zst"
        if not pieces.exists():
            self.run(f"tokenizer --data {corpus} --out {pieces}")
        line = f"pretrain --data {corpus} --tokenizer {pieces} --size tiny --objectives"

        def speed(objectives: str) -> int:
            probe = [
                self.binary,
                *f"{line} {objectives} --mlm-first 0 --steps 150 --out {self.out}/probe".split(),
            ]
            log = subprocess.run(probe, check=True, capture_output=True, text=True).stderr
            return int(re.findall(r"trained at (\d+)", log)[0])

        if not speeds.exists():
            speeds.write_text(
                json.dumps(
                    {objectives: speed(objectives) for objectives, share in ARMS.values() if not share}
                )
            )
        measured = json.loads(speeds.read_text())
        step_cost = mlm_first + (1 - mlm_first) * measured["mlm"] / measured[objectives]
        steps = math.ceil(MLM_STEPS * self.scale / step_cost)
        print(f"{objectives}, {mlm_first:.0%} MLM first: {steps} steps")
        return self.produce(f"{line} {objectives} --mlm-first {mlm_first} --steps {steps}")


def table(title: str, columns: list[str], rows: dict[str, list[float] | list[str]]) -> None:
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        print(
            f"| {name} | {' | '.join(cell if isinstance(cell, str) else f'{cell:.2f}' for cell in cells)} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiplies training rows and pre-training steps"
    )
    parser.add_argument(
        "--base", default="url-encoder", help="an encoder of four layers, by name or absolute path"
    )
    lab = Lab(parser.parse_args())
    tasks, urlbert = list(TASKS), lab.methods["urlBERT"]

    table(
        "Tables 1 and 2: methods",
        tasks,
        {name: [lab.accuracy(flags, task) for task in tasks] for name, flags in lab.methods.items()},
    )
    lab.draw("figure-4.html", {name: lab.train(flags, ["phishing"]) for name, flags in lab.methods.items()})

    table(
        "Table 3: layers and pooling",
        ["phishing"],
        {head: [lab.accuracy(f"{lab.base} --head {head}", "phishing")] for head in POOLINGS},
    )

    sizes = {f"{int(rows * lab.scale):,} rows": rows for rows in (ROWS // 10, ROWS, 52 * ROWS // 30)}
    scaled = {
        f"{size}, {name}": lab.train(flags, ["phishing"], rows)
        for size, rows in sizes.items()
        for name, flags in list(lab.methods.items())[:3]
    }
    table(
        "Table 4: data scale",
        ["accuracy", "precision", "recall", "F1"],
        {name: list(lab.figures(model, "phishing").values()) for name, model in scaled.items()},
    )
    lab.draw("figure-3.html", {size: scaled[f"{size}, urlBERT"] for size in sizes})

    together = lab.train(urlbert, tasks)
    table(
        "Table 5: multi-task learning",
        tasks,
        {
            "one task": [lab.accuracy(urlbert, task) for task in tasks],
            "all three": [lab.figures(together, task)["accuracy"] for task in tasks],
        },
    )

    starts = {name: f"--base {lab.pretrained(*arm)}" for name, arm in ARMS.items()}
    starts = {"no pre-training": f"--tokenizer {lab.out}/pieces --size tiny"} | starts

    def over_seeds(start: str, rows: int) -> str:
        results = [
            lab.accuracy(f"{start} --head cls --learning-rate 7e-4", "phishing", rows, seed)
            for seed in range(3)
        ]
        return f"{statistics.mean(results):.2f} ± {statistics.stdev(results):.2f}"

    table(
        "Ablation: phishing accuracy over three seeds",
        list(sizes)[:2],
        {
            name: [over_seeds(start, rows) for rows in list(sizes.values())[:2]]
            for name, start in starts.items()
        },
    )


if __name__ == "__main__":
    main()
