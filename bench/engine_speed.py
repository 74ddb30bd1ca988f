"""Training and scoring speed beside PyTorch, ONNX Runtime and OpenVINO, on one model and the same real rows.

    pip install torch transformers onnx onnxruntime openvino nncf zstandard
    python bench/engine_speed.py target/release/threatsift DATA_DIR [train] [score] [pretrain] [baselines]

To hold both threatsift and OpenVINO to older instructions, set THREATSIFT_ISA to avx-vnni or avx2.

Peers are timed on batches that are already tokenised and, for scoring, sorted by length. threatsift's scoring time
is the whole process: start, reading, tokenising and printing. Speeds are real word pieces a second, without padding.
"""

import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
import torch_peers
import zstandard
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BATCH = 64
PEER_ISA = {"avx-vnni": "AVX2_VNNI", "avx2": "AVX2"}.get(os.environ.get("THREATSIFT_ISA", ""))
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
        self.model = folder / name
        self.run(
            f"train --data {self.write('seed', rows[:300])} --epochs 1 --ngrams=false {start} --out {self.model}"
        )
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


def train(case: Case, steps: int) -> None:
    ours = case.training_speed("train", f"--base {case.model} --ngrams=false", 3 * steps)
    case.report(
        "training",
        ours,
        peer_training_speeds(case, partial(torch_peers.Classifier, case.model), steps, compiles=True),
    )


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


def scorers(case: Case, calibration: list[dict[str, np.ndarray]]) -> dict[str, Callable[[Any], object]]:
    if PEER_ISA:
        os.environ["ONEDNN_MAX_CPU_ISA"] = PEER_ISA
    import nncf
    import onnxruntime
    import openvino
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = AutoModelForSequenceClassification.from_pretrained(case.model, attn_implementation="eager").eval()
    exported, fused, quantised = (
        case.folder / f"{case.name}-{step}.onnx" for step in ("f32", "fused", "int8")
    )
    names = list(calibration[0])
    example = tuple(torch.from_numpy(part) for part in calibration[-1].values())
    axes = {name: {0: "batch", 1: "length"} for name in names}
    torch.onnx.export(model, example, exported, input_names=names, dynamic_axes=axes, dynamo=False)
    sizes = {"num_heads": model.config.num_attention_heads, "hidden_size": model.config.hidden_size}
    optimize_model(str(exported), "bert", **sizes).save_model_to_file(str(fused))
    quantize_dynamic(fused, quantised, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1})
    session = onnxruntime.InferenceSession(quantised)

    core = openvino.Core()
    graph = nncf.quantize(
        core.read_model(exported), nncf.Dataset(calibration), model_type=nncf.ModelType.TRANSFORMER
    )
    # Without AVX-512 there is no bf16, which OpenVINO would otherwise choose for this processor.
    precision = {"INFERENCE_PRECISION_HINT": "f32"} if PEER_ISA else {}
    settings = {"NUM_STREAMS": torch.get_num_threads(), **precision}
    queue = openvino.AsyncInferQueue(core.compile_model(graph, "CPU", settings))

    def run_openvino(feeds: Any) -> None:
        for feed in feeds:
            queue.start_async(feed)
        queue.wait_all()

    if PEER_ISA:
        # ONNX Runtime cannot be held to older instructions.
        return {"OpenVINO int8": run_openvino}
    return {
        "ONNX Runtime int8": lambda feeds: [session.run(None, feed) for feed in feeds],
        "OpenVINO int8": run_openvino,
    }


def score(case: Case) -> None:
    ordered, pieces = sorted(case.sequences, key=len), sum(map(len, case.sequences))
    command = f"classify --model {case.model} --input {case.write('score', case.rows)}"
    peers = scorers(case, list(batches(case.sequences[:64], 8)))
    trials = {size: list(batches(ordered[::4], size)) for size in (8, 32)}
    best = {
        name: min(trials, key=lambda size: seconds(partial(run, trials[size]))) for name, run in peers.items()
    }
    jobs = {name: partial(run, list(batches(ordered, best[name]))) for name, run in peers.items()}
    rounds = [
        {name: seconds(job) for name, job in (jobs | {"": partial(case.run, command)}).items()}
        for _ in range(2)
    ]
    speeds = {name: pieces / min(times[name] for times in rounds) for name in rounds[0]}
    case.report("scoring", speeds.pop(""), speeds)

    checked = case.write("check", case.rows[:200])
    lines = case.run(f"classify --model {case.model} --precision f32 --input {checked}").stdout.splitlines()
    ours = np.array([json.loads(line)["answers"][0]["logits"] for line in lines])
    model = AutoModelForSequenceClassification.from_pretrained(case.model).eval()
    theirs = np.array([model(torch.tensor([ids])).logits[0].tolist() for ids in case.sequences[:200]])
    print(
        f"{case.name}: median and largest gap to transformers' logits:",
        np.quantile(abs(ours - theirs), [0.5, 1]),
    )


def main() -> None:
    binary, data, jobs = sys.argv[1], Path(sys.argv[2]), sys.argv[3:] or ["train", "score"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        urls = sample(data / "urls/phishing.valid.csv.zst", 25_000)
        corpus = data / "urls/phishing.valid.csv.zst"
        subprocess.run([binary, "tokenizer", "--data", corpus, "--out", folder / "pieces"], check=True)
        cases = [
            Case(binary, folder, "urls-4x256", "url", urls, f"--size medium --tokenizer {folder / 'pieces'}")
        ]
        if {"train", "score"} & set(jobs):
            texts = sample(data / "text/filter.valid.jsonl.zst", 5_000)
            cases.append(
                Case(
                    binary,
                    folder,
                    "text-minilm",
                    "text",
                    texts,
                    "--base sentence-transformers/all-MiniLM-L6-v2",
                )
            )
        for case, steps in zip(cases, (24, 6), strict=False):
            if "train" in jobs:
                train(case, steps)
            if "score" in jobs:
                score(case)
        if "pretrain" in jobs:
            pretrain(cases[0])
        if "baselines" in jobs:
            baselines(cases[0])


if __name__ == "__main__":
    main()
