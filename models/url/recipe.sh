#!/usr/bin/env bash
# Rebuilds the built-in URL model: models/url/recipe.sh DATA_DIR WORK_DIR [FLAG...], from the repository's root.
# The flags, such as --device cuda, go to each training command.
set -euo pipefail
data=$1 work=$2
shift 2
unlabelled=$data/urls/unlabelled.sorted.txt.zst
tasks=(--window 96 --task phishing,ad,topic "$@")
for task in phishing ad topic; do
    tasks+=(--data "$work/rows/$task.train.csv" --valid "$work/rows/$task.valid.csv")
done

cargo run --release -p threatsift-tools -- url-data --from "$data" --out "$work/rows"
threatsift pretrain --size large --layers 12 --tokenizer models/url-encoder --objectives mlm --batch 1024 --steps 9000 \
    --learning-rate 6e-4 --dropout 0.05 --out "$work/large" "$@" --data "$unlabelled" "$data"/urls/*.train.csv.zst
threatsift train --base "$work/large" --batch 512 --epochs 3 --learning-rate 2e-4 --out "$work/teacher" "${tasks[@]}"
threatsift distill --teacher "$work/teacher" --base url-encoder --layers 3 --feed-forward 512 --batch 1024 --epochs 4 \
    --learning-rate 9e-4 --dropout 0 --temperature 2 --label-share 0.1 \
    --unlabelled "$unlabelled" --unlabelled-rows 2200000,150000,300000 --out "$work/url" "${tasks[@]}"
threatsift model export "$work/url" --compact --out models/url
cp "$work/rows/derived.txt" crates/links/lists/derived.txt
