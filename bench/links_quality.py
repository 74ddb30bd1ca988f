"""How good the verdicts of `threatsift url` are, with the lists and rules around the model.

PREPARED is the folder that `threatsift-tools url-data` wrote, and UPDATE the one that
`tools/url_update.py rows` wrote. With `--valid`, only validation files are read: choose rules on those.
"""

import argparse
import csv
import io
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray
from sklearn.metrics import roc_curve

Row = dict[str, Any]
FIVE_TOPICS = ["Games", "Health", "Kids", "Reference", "Shopping"]
HEADER = [
    "File",
    "Judged by",
    "Accuracy",
    "TPR at 1% FPR",
    "TPR at 0.1% FPR",
    "Phishing called `phishing`",
    "or `suspicious`",
    "Legit called `phishing`",
    "or `suspicious`",
]


def read(path: Path) -> list[Row]:
    csv.field_size_limit(1 << 30)
    data = zstandard.open(path, "rb").read() if path.suffix == ".zst" else path.read_bytes()
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def percent(flags: NDArray[np.bool_] | list[bool]) -> str:
    return f"{100 * np.mean(flags):.2f}" if len(flags) else ""


@dataclass
class Product:
    binary: Path
    folder: Path

    def run(self, *arguments: object, stdin: str = "") -> list[Row]:
        command = [str(part) for part in (self.binary, "--home", self.folder, *arguments)]
        output = subprocess.run(command, input=stdin.encode(), check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    def judge(self, rows: list[Row], *options: object) -> list[Row]:
        return self.run(
            "url", *options, stdin="".join(json.dumps({"url": row["url"]}) + "\n" for row in rows)
        )


def scores_of(results: list[Row]) -> NDArray[np.float32]:
    return np.array([result["phishing"] or 0 for result in results], dtype=np.float32)


def figures(
    rows: list[Row], scores: NDArray[np.float32], sure: NDArray[np.bool_], alarm: NDArray[np.bool_]
) -> list[str]:
    bad = np.array([row["label"] == "phishing" for row in rows])
    detection = ["", ""]
    if bad.any():
        false_rate, true_rate, _ = roc_curve(bad, scores, drop_intermediate=False)
        detection = [f"{100 * true_rate[false_rate <= rate].max():.2f}" for rate in (0.01, 0.001)]
    calls = [percent(flags[group]) for group in (bad, ~bad) for flags in (sure, alarm)]
    return [percent((scores >= 0.5) == bad), *detection, *calls]


def phishing_rows(product: Product, name: str, file: Path, unlisted: bool) -> Iterator[list[str]]:
    """With `unlisted`, the file's sites are taken off every built-in list."""
    rows, model = read(file), product.folder / "model"
    if model.exists():
        thresholds = json.loads((model / "threatsift.json").read_text())["tasks"][0]["thresholds"]
        scores = scores_of(product.judge(rows, "--model", model))
        bands = (scores >= thresholds["at_0_1_percent_fpr"], scores >= thresholds["at_1_percent_fpr"])
        yield [name, "model", *figures(rows, scores, *bands)]
    sites = product.folder / "sites.txt"
    sites.write_text("".join(f"{row['url']}\n" for row in rows if unlisted))
    results = product.judge(rows, "--distrust-list", sites)
    verdicts = np.array([result["verdict"] for result in results])
    bands = (verdicts == "phishing", np.isin(verdicts, ["phishing", "suspicious"]))
    yield [name, "verdict", *figures(rows, scores_of(results), *bands)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="the folder that holds urls/")
    parser.add_argument("prepared", type=Path)
    parser.add_argument("update", type=Path)
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--model-alone", action="store_true", help="also measure without lists and rules")
    arguments = parser.parse_args()

    def published(name: str) -> tuple[str, Path]:
        return name, arguments.data / "urls" / f"{name}.csv.zst"

    def prepared(name: str) -> tuple[str, Path]:
        return name, arguments.prepared / f"{name}.csv"

    if arguments.valid:
        files = [published("phishing.valid"), prepared("phishing.valid-other-source")]
        ads, topics = published("ads.valid"), published("topic.valid")
    else:
        tests = ["phishing.test", "phishing.test-2026", "phishing.test-hard-legit", "ebbu2017.test"]
        established = ("phishing.test-established", arguments.update / "phishing.test-established.csv")
        files = [*map(published, tests), prepared("phishing.test-popular"), established]
        ads, topics = published("ads.test-2024"), published("topic.test")

    with tempfile.TemporaryDirectory() as folder:
        product = Product(arguments.binary, Path(folder))
        if arguments.model_alone:
            product.run("model", "export", "url", "--compact", "--out", product.folder / "model")
        print("| " + " | ".join(HEADER) + " |\n" + "|---" * len(HEADER) + "|")
        for name, file in files:
            for row in phishing_rows(product, name, file, unlisted=name.endswith(("popular", "established"))):
                print("| " + " | ".join(row) + " |", flush=True)

        print("\n| File | Task | Accuracy |\n|---|---|---|")
        rows = read(ads[1])
        answers = zip(rows, product.judge(rows, "--task", "ad"), strict=True)
        right = [(result.get("ad", 0) >= 0.5) == (row["label"] != "ordinary") for row, result in answers]
        print(f"| {ads[0]} | ad or tracker | {percent(right)} |", flush=True)
        rows = read(topics[1])
        for classes in (FIVE_TOPICS, sorted({row["label"] for row in rows})):
            chosen = [row for row in rows if row["label"] in classes]
            answers = zip(chosen, product.judge(chosen, "--topics", ",".join(classes)), strict=True)
            right = [result.get("topic") == row["label"] for row, result in answers]
            print(f"| {topics[0]} | {len(classes)} topics | {percent(right)} |", flush=True)


if __name__ == "__main__":
    main()
