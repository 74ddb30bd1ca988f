#!/usr/bin/env bash
# Rebuilds the built-in URL encoder: models/url-encoder/recipe.sh DATA_DIR WORK_DIR [FLAG...], from the repository's
# root. The flags, such as --device cuda, go to each training command.
set -euo pipefail
data=$1 work=$2
shift 2
flags=("$@" --data "$data/urls/unlabelled.sorted.txt.zst" "$data"/urls/*.train.csv.zst)

threatsift pretrain --size medium --steps 21000 --mlm-first 0.95 --learning-rate 8e-4 --dropout 0.05 \
    --out "$work/first" "${flags[@]}"
threatsift pretrain --base "$work/first" --batch 1024 --steps 11000 --mlm-first 0.98 --learning-rate 8e-4 --dropout 0.05 \
    --out "$work/second" "${flags[@]}"
threatsift pretrain --base "$work/second" --batch 1024 --steps 10000 --mlm-first 0.99 --learning-rate 6e-4 --dropout 0 \
    --seed 1 --out "$work/url-encoder" "${flags[@]}"
threatsift model export "$work/url-encoder" --compact --out models/url-encoder
