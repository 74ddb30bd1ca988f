"""Training and scoring speed beside PyTorch, ONNX Runtime and OpenVINO, on one model and the same real rows.

    pip install torch transformers onnx onnxruntime openvino nncf zstandard
    python bench/engine_speed.py target/release/threatsift DATA_DIR prepare --cache FOLDER
    python bench/engine_speed.py target/release/threatsift DATA_DIR score train --cache FOLDER

Peers are timed on batches that are already tokenised and, for scoring, sorted by length. threatsift's scoring time
is the whole process: start, reading, tokenising and printing. Speeds are real word pieces a second, without padding.
"""

import argparse
import csv
import io
import json
import multiprocessing
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import scoring_peers
import torch
import torch_peers
import zstandard
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BATCH = 64
# A peer's loading is not timed, so a share of its batches shows its speed as well as all of them would.
PEER_SHARE = 5
JOBS = {
    "prepare": "make the models and convert them for the peers, and time nothing",
    "score": "scoring with both models, on each instruction set",
    "logits": "the gap to the logits of transformers",
    "train": "fine-tuning the URL model",
    "compile": "the same, and against torch.compile too",
    "train-text": "fine-tuning MiniLM",
    "pretrain": "pre-training the URL model",
    "baselines": "training the TextCNN and the BiLSTM",
}
Rows = list[dict[str, str]]
Sequences = list[list[int]]


def sample(path: Path, count: int) -> Rows:
    with zstandard.open(path, "rb") as raw:
        lines = io.TextIOWrapper(raw, encoding="utf-8")
        rows = list(csv.DictReader(lines)) if ".csv" in path.name else [json.loads(line) for line in lines]
    return [rows[at] for at in np.random.default_rng(0).permutation(len(rows))[:count]]


class Case:
    """A model that threatsift trains, and rows that fit one window, so that every program does the same work."""

    def __init__(self, binary: str, folder: Path, name: str, column: str, rows: Rows, start: str) -> None:
        self.binary, self.folder, self.name, self.column, self.start = binary, folder, name, column, start
        self.model, self.converted = folder / name, folder / f"{name}-peers"
        if not self.model.exists():
            seed = self.write("seed", rows[:300])
            self.run(f"train --data {seed} --epochs 1 --ngrams=false {start} --out {self.model}")
        encoded = AutoTokenizer.from_pretrained(self.model)([row[column] for row in rows])["input_ids"]
        window = json.loads((self.model / "threatsift.json").read_text())["window"]
        self.rows = [row for row, ids in zip(rows, encoded, strict=True) if len(ids) <= window]
        self.sequences: Sequences = [ids for ids in encoded if len(ids) <= window]

    def write(self, name: str, rows: Rows) -> Path:
        path = self.folder / f"{self.name}-{name}.jsonl"
        path.write_text(
            "".join(json.dumps({key: row[key] for key in (self.column, "label")}) + "\n" for row in rows)
        )
        return path

    def run(self, line: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *line.split()], check=True, capture_output=True, text=True)

    def training_speed(self, command: str, flags: str, steps: int) -> float:
        data = self.write("train", self.rows[: steps * BATCH])
        valid = f"--valid {self.write('valid', self.rows[:50])}" if command == "train" else ""
        log = self.run(
            f"{command} --data {data} {valid} --epochs 1 --batch {BATCH} {flags} --out {self.model}-out"
        )
        return float(re.findall(r"trained at (\d+)", log.stderr)[0])

    def report(self, job: str, ours: float, peers: dict[str, float]) -> None:
        versus = "; ".join(f"{peer} {speed:,.0f} ({ours / speed:.2f}x)" for peer, speed in peers.items())
        print(f"{self.name}, {job}: threatsift {ours:,.0f}; {versus}", flush=True)


def batches(sequences: Sequences, size: int) -> Iterator[dict[str, np.ndarray]]:
    for first in range(0, len(sequences), size):
        rows = sequences[first : first + size]
        ids = np.array([row + [0] * (max(map(len, rows)) - len(row)) for row in rows])
        yield {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peer_training_speeds(
    case: Case, make: Callable[[], torch.nn.Module], steps: int, compiles: bool = False
) -> dict[str, float]:
    """PyTorch's faster precision, on shuffled batches as threatsift takes them, and on batches grouped by length."""
    speeds, own = {}, case.sequences[: steps * BATCH]
    for order, rows in [("PyTorch", own), ("PyTorch, grouped by length", sorted(own, key=len))]:
        tensors = [torch.from_numpy(batch["input_ids"]) for batch in batches(rows, BATCH)]
        trial = {bf16: torch_peers.seconds_to_train(make(), tensors[:1], bf16) for bf16 in (True, False)}
        taken = torch_peers.seconds_to_train(make(), tensors, trial[True] < trial[False])
        speeds[order] = sum(map(len, rows)) / taken
    if compiles:
        # Compiling is not timed: the first pass meets every shape.
        peer = cast(torch.nn.Module, torch.compile(make(), dynamic=True))
        passes = [torch_peers.seconds_to_train(peer, tensors, trial[True] < trial[False]) for _ in range(2)]
        speeds["torch.compile, grouped by length"] = sum(map(len, own)) / passes[1]
    return speeds


def train(case: Case, steps: int, compiles: bool = False) -> None:
    ours = case.training_speed("train", f"--base {case.model} --ngrams=false", 3 * steps)
    peer = partial(torch_peers.Classifier, case.model)
    case.report("training", ours, peer_training_speeds(case, peer, steps, compiles))


def pretrain(case: Case) -> None:
    for objectives, steps in [("mlm", 12), ("mlm,contrastive,adversarial", 4)]:
        flags = f"--base {case.model} --objectives {objectives} --mlm-first 0"
        peer = partial(torch_peers.Pretrainer, case.model, objectives != "mlm")
        ours = case.training_speed("pretrain", flags, 3 * steps)
        case.report(f"pre-training ({objectives})", ours, peer_training_speeds(case, peer, steps))


def baselines(case: Case) -> None:
    pieces = json.loads((case.model / "config.json").read_text())["vocab_size"]
    for head, peer in [("textcnn", torch_peers.TextCnn), ("bilstm", torch_peers.BiLstm)]:
        ours = case.training_speed("train", f"--tokenizer {case.model} --head {head}", 120)
        case.report(f"training {head}", ours, peer_training_speeds(case, partial(peer, pieces), 40))


def score(case: Case, isa: str) -> None:
    """Each program's best of two rounds, and for the peers the better of two batch sizes."""
    command = f"classify --model {case.model} --input {case.write('score', case.rows)}"
    runs: list[tuple[str, int, Callable[[], object]]] = [
        ("threatsift", sum(map(len, case.sequences)), partial(case.run, command))
    ]
    # The longest come first, so that no stream is left with one of them at the end.
    ordered = sorted(case.sequences, key=len, reverse=True)
    for name, scorer in scoring_peers.scorers(case.converted, isa).items():
        for size in (8, 32):
            feeds = list(batches(ordered, size))[PEER_SHARE // 2 :: PEER_SHARE]
            runs.append((name, sum(feed["attention_mask"].sum() for feed in feeds), partial(scorer, feeds)))
    speeds: dict[str, float] = {}
    for name, pieces, run in runs * 2:
        speeds[name] = max(speeds.get(name, 0), pieces / seconds(run))
    case.report(f"scoring on {isa}", speeds.pop("threatsift"), speeds)


def score_all(cases: list[Case], isa: str) -> None:
    if isa in scoring_peers.OLDER_ISAS:
        os.environ["THREATSIFT_ISA"] = isa
    for case in cases:
        score(case, isa)


def compare_logits(case: Case) -> None:
    checked = case.write("check", case.rows[:200])
    lines = case.run(f"classify --model {case.model} --precision f32 --input {checked}").stdout.splitlines()
    ours = np.array([json.loads(line)["answers"][0]["logits"] for line in lines])
    model = AutoModelForSequenceClassification.from_pretrained(case.model).eval()
    theirs = np.array([model(torch.tensor([ids])).logits[0].tolist() for ids in case.sequences[:200]])
    print(
        f"{case.name}: median and largest gap to transformers' logits:",
        np.quantile(abs(ours - theirs), [0.5, 1]),
    )


def url_case(binary: str, data: Path, folder: Path) -> Case:
    corpus, pieces = data / "urls/phishing.valid.csv.zst", folder / "pieces"
    if not pieces.exists():
        subprocess.run([binary, "tokenizer", "--data", corpus, "--out", pieces], check=True)
    start = f"--size medium --tokenizer {pieces}"
    return Case(binary, folder, "urls-4x256", "url", sample(corpus, 25_000), start)


def text_case(binary: str, data: Path, folder: Path) -> Case:
    texts = sample(data / "text/filter.valid.jsonl.zst", 5_000)
    return Case(binary, folder, "text-minilm", "text", texts, "--base sentence-transformers/all-MiniLM-L6-v2")


def run_jobs(binary: str, data: Path, folder: Path, jobs: set[str], isas: list[str]) -> None:
    cases = [url_case(binary, data, folder)]
    if jobs & {"prepare", "score", "logits", "train-text"}:
        cases.append(text_case(binary, data, folder))
    for case in cases:
        if jobs & {"prepare", "score"}:
            scoring_peers.convert(case.model, list(batches(case.sequences[:64], 8)), case.converted)
        if "logits" in jobs:
            compare_logits(case)
    if "score" in jobs:
        # OpenVINO chooses its instructions once in a process.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            list(pool.map(partial(score_all, cases), isas))
    if jobs & {"train", "compile"}:
        train(cases[0], 24, compiles="compile" in jobs)
    if "train-text" in jobs:
        train(cases[1], 6)
    if "pretrain" in jobs:
        pretrain(cases[0])
    if "baselines" in jobs:
        baselines(cases[0])


def main() -> None:
    isas = ["native", *scoring_peers.OLDER_ISAS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="+", choices=JOBS, help="\n".join(map(": ".join, JOBS.items())))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the models between runs")
    parser.add_argument("--isa", action="append", choices=isas, help="score on this instruction set alone")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (given.cache or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        run_jobs(given.binary, given.data, folder, set(given.jobs), given.isa or isas)


if __name__ == "__main__":
    main()
