#!/usr/bin/env bash
# Rebuilds the built-in URL encoder: models/url-encoder/recipe.sh DATA_DIR WORK_DIR, from the repository's root.
set -euo pipefail
data=$1 work=$2

threatsift pretrain --size medium --steps 21000 --mlm-first 0.95 --learning-rate 8e-4 --dropout 0.05 \
    --out "$work/url-encoder" --data "$data/urls/unlabelled.sorted.txt.zst" "$data"/urls/*.train.csv.zst
threatsift model export "$work/url-encoder" --compact --out models/url-encoder
