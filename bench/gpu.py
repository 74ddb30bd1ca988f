"""Holds a GPU's results to the CPU's, then times BERT-base on it beside PyTorch. It takes about two minutes.

    pip install torch transformers zstandard
    python bench/gpu.py target/release/threatsift DATA_DIR [check] [time]

PyTorch runs eagerly, with bf16, its fused attention and fused AdamW, on batches that are already tokenised and on
the GPU. Speeds are real word pieces a second, without padding.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import torch
import torch_peers
from engine_speed import BATCH, Case, Sequences, batches, sample, seconds
from transformers import AutoModelForSequenceClassification

ALL_OBJECTIVES = "mlm,contrastive,adversarial"
STEPS = 40


def run(line: str) -> str:
    return subprocess.run(line.split(), check=True, stdout=subprocess.PIPE, text=True).stdout


def check_encoder(binary: str, device: str) -> None:
    for model in ["url-encoder", "text", "text --precision f32"]:
        gaps = [
            json.loads(line) for line in run(f"{binary} model check {model} --device {device}").splitlines()
        ]
        print(
            f"{model}: the largest of {len(gaps)} gaps is",
            max(gaps, key=lambda gap: gap["error"]),
            flush=True,
        )


def check_training(binary: str, device: str, corpus: Path, folder: Path) -> None:
    """Both devices draw the same rows and masks, so their losses part only by rounding."""
    for command in [
        f"pretrain --base url-encoder --steps 20 --batch 32 --mlm-first 0 --objectives {ALL_OBJECTIVES}",
        "train --max-rows 1500 --epochs 2 --ngrams=false",
        "train --max-rows 1500 --epochs 1 --head cnn --frozen-epochs 1",
    ]:
        curves = []
        for flags in ["--precision f32", f"--device {device}"]:
            subprocess.run(
                f"{binary} {command} --data {corpus} {flags} --out {folder}".split(),
                capture_output=True,
                check=True,
            )
            history = json.loads((folder / "threatsift.json").read_text())["history"]
            curves.append([point["training_loss"] for point in history])
        gap = mean(abs(gpu / cpu - 1) for cpu, gpu in zip(*curves, strict=True))
        print(f"{command}: the losses differ by {gap:.2%} on average", flush=True)
        assert gap < 0.03, curves


def on_gpu(sequences: Sequences, size: int) -> list[torch.Tensor]:
    return [
        torch.tensor(batch["input_ids"], device=torch.accelerator.current_accelerator())
        for batch in batches(sequences, size)
    ]


def time_training(case: Case, device: str) -> None:
    own = case.sequences[: STEPS * BATCH]
    jobs: list[tuple[str, str, str, Callable[[], torch.nn.Module]]] = [
        ("the paper's step", "pretrain", "--mlm-first 0", partial(torch_peers.Pretrainer, case.model, True)),
        (
            "masked language modelling",
            "pretrain",
            "--objectives mlm",
            partial(torch_peers.Pretrainer, case.model, False),
        ),
        ("fine-tuning", "train", "--ngrams=false", partial(torch_peers.Classifier, case.model)),
    ]
    for job, command, flags, make in jobs:
        ours = case.training_speed(command, f"--base {case.model} --device {device} {flags}", 3 * STEPS)
        peer, speeds = make().to(torch.accelerator.current_accelerator()), {}
        torch_peers.seconds_to_train(peer, on_gpu(own, BATCH)[:10], True)
        for order, rows in [("PyTorch", own), ("PyTorch, grouped by length", sorted(own, key=len))]:
            speeds[order] = sum(map(len, rows)) / torch_peers.seconds_to_train(
                peer, on_gpu(rows, BATCH), True
            )
        case.report(job, ours, speeds)


def time_scoring(case: Case, device: str) -> None:
    """threatsift also reads, tokenises and prints. Its time to start, taken from a run on one row, is left out."""
    copies, pieces = 10, sum(map(len, case.sequences))
    classify = f"{case.binary} classify --model {case.model} --device {device} --input"
    files = [case.write("one", case.rows[:1]), case.write("many", case.rows * copies)]
    start, whole = (seconds(partial(run, f"{classify} {file}")) for file in files)
    model = AutoModelForSequenceClassification.from_pretrained(case.model, dtype=torch.bfloat16).eval()
    model.to(torch.accelerator.current_accelerator())

    @torch.inference_mode()
    def score(tensors: list[torch.Tensor]) -> None:
        torch.cat([model(ids, attention_mask=ids != 0).logits for ids in tensors]).tolist()

    trials = [on_gpu(sorted(case.sequences, key=len), size) for size in (512, 2048)]
    best = min(seconds(partial(score, tensors)) for tensors in trials * 2)
    case.report("scoring", copies * pieces / (whole - start), {"PyTorch, sorted by length": pieces / best})
    print(f"threatsift starts in {start:.1f} s", flush=True)


def main() -> None:
    binary, data, *words = sys.argv[1:]
    device, corpus = "cuda", Path(data) / "urls/phishing.valid.csv.zst"
    jobs = {"check", "time"} & set(words) or {"check", "time"}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if "check" in jobs:
            check_encoder(binary, device)
            check_training(binary, device, corpus, folder / "checked")
        if "time" in jobs:
            # cuDNN's attention makes a new plan for each length of batch, which takes longer than the step.
            torch.backends.cuda.enable_cudnn_sdp(False)
            run(f"{binary} tokenizer --data {corpus} --vocabulary 5000 --out {folder / 'pieces'}")
            start = (
                f"--size base --window 64 --ngrams=false --tokenizer {folder / 'pieces'} --device {device}"
            )
            case = Case(binary, folder, "bert-base", "url", sample(corpus, 30_000), start)
            time_training(case, device)
            time_scoring(case, device)


if __name__ == "__main__":
    main()
