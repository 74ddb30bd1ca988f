#!/usr/bin/env bash
# Rebuilds the built-in text model: models/text/recipe.sh DATA_DIR WORK_DIR, from the repository's root.
set -euo pipefail
data=$1 work=$2

threatsift span-data --from "$data" --out "$work/spans"
threatsift train --base sentence-transformers/paraphrase-MiniLM-L3-v2 --vocabulary 14000 --strip-markup --ngrams \
    --epochs 2 --batch 64 --windows 1 --learning-rate 1.5e-4 --task security,spans --out "$work/text" \
    --data "$data/text/filter.train.jsonl.zst" --valid "$data/text/filter.valid.jsonl.zst" \
    --data "$work/spans/train.jsonl" --valid "$work/spans/valid.jsonl"
threatsift model export "$work/text" --compact --out models/text
