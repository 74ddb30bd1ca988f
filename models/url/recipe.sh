#!/usr/bin/env bash
# Rebuilds the built-in URL model: models/url/recipe.sh DATA_DIR WORK_DIR, from the repository's root.
set -euo pipefail
data=$1 work=$2

threatsift url-data --from "$data" --out "$work/rows"
threatsift train --base none --size small --window 96 --ngrams --epochs 2 --batch 128 --dropout 0.05 \
    --task phishing,ad,topic --out "$work/url" \
    --data "$work/rows/phishing.train.csv" --valid "$work/rows/phishing.valid.csv" \
    --data "$work/rows/ad.train.csv" --valid "$work/rows/ad.valid.csv" \
    --data "$work/rows/topic.train.csv" --valid "$work/rows/topic.valid.csv"
threatsift model export "$work/url" --compact --out models/url
cp "$work/rows/derived.txt" crates/links/lists/derived.txt
