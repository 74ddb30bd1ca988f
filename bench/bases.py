"""Trains each kind of base for a few steps, and compares its logits with those of `transformers`.

    pip install torch transformers zstandard
    python bench/bases.py target/release/threatsift DATA_DIR [HUB_NAME...]

"Ours in theirs" opens the folder that threatsift wrote. "Theirs in ours" opens what `transformers` then saves.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from engine_speed import sample
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BASES = [
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
FOREIGN = ["Une faille critique est exploitée", "攻撃者が脆弱性を悪用", "Ｆｕｌｌ width  and 🙂"]


def our_logits(model: Path, texts: list[str]) -> np.ndarray:
    command = [binary, "classify", "--precision", "f32", "--model", str(model), "--", *texts]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\n")
    return np.array([json.loads(line)["answers"][0]["logits"] for line in lines if line])


binary, data, *names = sys.argv[1:]
rows = [row | {"text": row["text"][:120]} for row in sample(Path(data) / "text/filter.valid.jsonl.zst", 64)]
texts = [row["text"] for row in rows[:12]] + FOREIGN
for base in names or BASES:
    with tempfile.TemporaryDirectory() as temporary:
        table, ours, theirs = (Path(temporary, name) for name in ("rows.jsonl", "ours", "theirs"))
        table.write_text("".join(json.dumps(row) + "\n" for row in rows))
        training = [
            binary,
            "train",
            "--data",
            str(table),
            "--base",
            base,
            "--epochs",
            "1",
            "--out",
            str(ours),
        ]
        subprocess.run(training, check=True, capture_output=True)
        model = AutoModelForSequenceClassification.from_pretrained(ours).eval()
        tokenizer, original = AutoTokenizer.from_pretrained(ours), AutoTokenizer.from_pretrained(base)
        assert tokenizer(texts)["input_ids"] == original(texts)["input_ids"]
        with torch.no_grad():
            expected = np.array([model(**tokenizer(text, return_tensors="pt")).logits[0] for text in texts])
        model.save_pretrained(theirs)
        tokenizer.save_pretrained(theirs)
        gaps = [abs(our_logits(folder, texts) - expected).max() for folder in (ours, theirs)]
        print(f"{base}: largest gap, ours in theirs {gaps[0]:.1e}, theirs in ours {gaps[1]:.1e}", flush=True)
