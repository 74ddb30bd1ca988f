#!/usr/bin/env bash
# Rebuilds the built-in text model: models/text/recipe.sh DATA_DIR WORK_DIR [FLAG...], from the repository's root.
# The flags, such as --device cuda, go to each training command. It needs zstd and Python.
set -euo pipefail
data=$1 work=$2
shift 2
rows() { zstd -dcf "$data/text/filter.$1.jsonl.zst" | grep "${@:2}" '"suspect": true'; }
filter=(--strip-markup --windows 1 --data "$work/train.jsonl" --valid "$work/valid.jsonl" "$@")

# The first stage learns the filter and the spans from the sources' own labels.
cargo run --release -p threatsift-tools -- span-data --from "$data" --out "$work/spans"
# Many suspect rows are mislabelled, so only the teacher answers them.
rows train > "$work/suspect.jsonl"
rows valid -v > "$work/valid.jsonl"
rows train -v | cat - models/text/senses.jsonl{,,,} > "$work/train.jsonl"

threatsift train --base intfloat/e5-base-v2 --batch 128 --epochs 2 --learning-rate 4e-5 --task security \
    --out "$work/teacher" "${filter[@]}"
threatsift distill --teacher "$work/teacher" --base sentence-transformers/paraphrase-MiniLM-L3-v2 --feed-forward 768 \
    --vocabulary 18000 --ngrams --batch 256 --epochs 4 --learning-rate 3e-4 --dropout 0.05 --temperature 2 \
    --label-share 0.1 --excerpts 12 --unlabelled "$work/suspect.jsonl" --task security,spans --out "$work/first" \
    "${filter[@]}" --data "$work/spans/train.jsonl" --valid "$work/spans/valid.jsonl"

# The second stage adds the reader's heads and the mended labels, and rehearses the first stage's rows.
python3 -B models/text/prepare "$data" "$work/spans" "$work/rows"
heads=(--windows 1 "$@")
for task in event exploitation role; do
    heads+=(--data "$work/rows/$task.train.jsonl" --valid "$work/rows/$task.valid.jsonl")
done
security_valid=(--valid "$work/rows/security.valid.jsonl")
tasks=(--task security,event,exploitation,role,spans --data "$work/rows/security.train.jsonl" "${security_valid[@]}"
    "${heads[@]}" --batch 64)
spans_valid=(--valid "$work/spans/valid.jsonl")

threatsift train --base "$work/first" --epochs 3 --learning-rate 1.5e-4 --dropout 0.1 --out "$work/second" \
    "${tasks[@]}" --data "$work/rows/spans.train.jsonl" "${spans_valid[@]}"

# Hard labels make the model forget a little, and a teacher restores it. A teacher must answer every task, so this one
# is the first model, unchanged at so low a rate, with n-grams for the new tasks.
threatsift train --base "$work/first" --ngrams --epochs 1 --learning-rate 1e-9 --batch 256 --out "$work/reminder" \
    --task security,event,exploitation,role --data models/text/senses.jsonl "${security_valid[@]}" "${heads[@]}"
head -n 8000 "$work/spans/train.jsonl" | cat - "$work/rows/spans.train.jsonl" > "$work/more-spans.jsonl"
threatsift distill --teacher "$work/reminder" --base "$work/second" --label-share 0.5 --ngrams --max-rows 36000 \
    --epochs 1 --learning-rate 1e-4 --dropout 0.05 --out "$work/text" \
    "${tasks[@]}" --data "$work/more-spans.jsonl" "${spans_valid[@]}"
threatsift model export "$work/text" --compact --out models/text
