#!/usr/bin/env bash
# Rebuilds the built-in text model: models/text/recipe.sh DATA_DIR WORK_DIR [FLAG...], from the repository's root.
# The flags, such as --device cuda, go to each training command. It needs zstd.
set -euo pipefail
data=$1 work=$2
shift 2
rows() { zstd -dc "$data/text/filter.$1.jsonl.zst" | grep "${@:2}" '"suspect": true'; }
filter=(--strip-markup --windows 1 --data "$work/train.jsonl" --valid "$work/valid.jsonl" "$@")

cargo run --release -p threatsift-tools -- span-data --from "$data" --out "$work/spans"
# Many suspect rows are mislabelled, so only the teacher answers them.
rows train > "$work/suspect.jsonl"
rows valid -v > "$work/valid.jsonl"
rows train -v | cat - models/text/senses.jsonl{,,,} > "$work/train.jsonl"

threatsift train --base intfloat/e5-base-v2 --batch 128 --epochs 2 --learning-rate 4e-5 --task security \
    --out "$work/teacher" "${filter[@]}"
threatsift distill --teacher "$work/teacher" --base sentence-transformers/paraphrase-MiniLM-L3-v2 --feed-forward 768 \
    --vocabulary 18000 --ngrams --batch 256 --epochs 4 --learning-rate 3e-4 --dropout 0.05 --temperature 2 \
    --label-share 0.1 --excerpts 12 --unlabelled "$work/suspect.jsonl" --task security,spans --out "$work/text" \
    "${filter[@]}" --data "$work/spans/train.jsonl" --valid "$work/spans/valid.jsonl"
threatsift model export "$work/text" --compact --out models/text
