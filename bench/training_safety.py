"""What follows training, on ordinary imbalanced data: class weights, the first stage, thresholds and int8.

    python bench/training_safety.py target/release/threatsift DATA_DIR

It trains on 12,000 URLs of which 2% are phishing, and measures on 40,000 rows of phishing.test.
"""

import csv
import io
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import zstandard

Rows = list[tuple[str, str]]


def read(path: Path) -> Rows:
    with zstandard.open(path, "rb") as raw:
        rows = [(row["url"], row["label"]) for row in csv.DictReader(io.TextIOWrapper(raw, encoding="utf-8"))]
    random.Random(0).shuffle(rows)
    return rows


def mixed(rows: Rows, count: int, phishing_share: float) -> Rows:
    phishing = round(count * phishing_share)
    of_class = {label: [row for row in rows if row[1] == label] for label in ("legit", "phishing")}
    return of_class["legit"][: count - phishing] + of_class["phishing"][:phishing]


def write(name: str, rows: Rows) -> None:
    with (folder / name).open("w", newline="", encoding="utf-8") as out:
        csv.writer(out).writerows([("url", "label"), *rows])


def run(line: str) -> list[Any]:
    done = subprocess.run([binary, *line.split()], cwd=folder, check=True, capture_output=True, text=True)
    return [json.loads(result) for result in done.stdout.split("\n") if result]


def rates(flags: str) -> str:
    report = run(f"eval --data test.csv {flags}")[0]
    (quiet, alarms), _ = report["confusion"]
    return (
        f"false alarms {alarms / (alarms + quiet):.2%}, detection {report['recall']:.1%}; "
        f"detection at 0.1% {report['tpr_at_fpr']['0.001']:.1%}"
    )


def stored(model: str) -> str:
    task = run(f"model show {model}")[0]["tasks"][0]
    return f"thresholds {task['thresholds']}, first stage {task['first_stage']}"


def rounding_gaps(model: str) -> str:
    scores = [
        [result["answers"][0]["probabilities"][1] for result in run(f"classify --input valid.csv {flags}")]
        for flags in (f"--model {model} --stages joined --precision {name}" for name in ("int8", "f32"))
    ]
    gaps = [abs(one - other) for one, other in zip(*scores, strict=True)]
    return f"int8 against f32: mean gap {sum(gaps) / len(gaps):.4f}, largest {max(gaps):.3f}"


binary, data = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]) / "urls"
with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    valid, test = read(data / "phishing.valid.csv.zst"), read(data / "phishing.test.csv.zst")
    write("train.csv", mixed(valid, 12_000, 0.02))
    write("valid.csv", mixed(valid[::-1], 2_000, 0.35))
    write("traffic.csv", mixed(valid[::-1], 10_000, 0))
    write("test.csv", test[:40_000])
    flipped = {"legit": "phishing", "phishing": "legit"}
    noisy = [(url, label if at % 20 else flipped[label]) for at, (url, label) in enumerate(valid[:2_000])]
    write("noisy.csv", noisy)

    run("train --data train.csv --valid valid.csv --class-weights balanced --epochs 1 --out balanced")
    print("Balanced weights:", rates("--model balanced"), "|", stored("balanced"), flush=True)
    print("Calibrated:", run("calibrate --model balanced --data traffic.csv")[0])
    print("  on the test:", rates("--model balanced"), flush=True)
    run("train --data noisy.csv --base url --task phishing --out noisy")
    print("The built-in model on noisy labels:", rates("--model noisy"), "|", stored("noisy"), flush=True)
    run("train --data noisy.csv --base url --task phishing --epochs 1 --learning-rate 2e-5 --out small")
    print("A small fine-tuning:", rounding_gaps("small"))
