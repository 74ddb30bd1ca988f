#!/usr/bin/env bash
# Rebuilds the built-in URL model: models/url/recipe.sh DATA_DIR WORK_DIR [FLAG...], from the repository's root.
# Run models/url-encoder/recipe.sh with the same WORK_DIR first: this starts from its second stage.
# The flags, such as --device cuda, go to each training command.
# It needs: pip install numpy publicsuffixlist safetensors zstandard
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
threatsift distill --teacher "$work/teacher" --base "$work/second" --layers 3 --feed-forward 512 --batch 1024 --epochs 4 \
    --learning-rate 9e-4 --dropout 0 --temperature 2 --label-share 0.1 \
    --unlabelled "$unlabelled" --unlabelled-rows 2200000,150000,300000 --out "$work/url" "${tasks[@]}"

# Later phishing, established hosts and links in mail. The model so far answers the old rows, so that they are not
# forgotten. This part takes ten minutes on one core.
python tools/url_update.py rows "$data" "$work/rows" "$work/update"
tasks=(--task phishing,ad,topic "$@")
for task in phishing ad topic; do
    tasks+=(--data "$work/update/$task.new.csv" --valid "$work/update/$task.valid.csv")
done
threatsift model export "$work/url" --out "$work/old"
threatsift distill --teacher "$work/old" --base "$work/old" --batch 256 --epochs 1 --learning-rate 2.5e-4 --dropout 0 \
    --temperature 2 --label-share 0.6 --unlabelled "$work/update/replay.csv" --unlabelled-rows 240000,10000,30000 \
    --out "$work/encoder" "${tasks[@]}"
# A model keeps its base's n-grams, so new ones are trained beside the smallest encoder.
threatsift train --data "$work/update/phishing.all.csv" --valid "$work/update/phishing.valid.csv" --task phishing \
    --size tiny --layers 1 --feed-forward 8 --tokenizer "$work/old" --window 4 --batch 4096 --epochs 1 \
    --out "$work/ngrams" "$@"
python tools/url_update.py average "$work/old" "$work/encoder" "$work/ngrams" "$work/mean"
# This changes no weight. It sets the calibration, the first stage and the thresholds anew.
threatsift train --base "$work/mean" --max-rows 500 --epochs 1 --learning-rate 1e-9 --out "$work/new" "${tasks[@]}"
threatsift model export "$work/new" --compact --out "$work/updated"

models/url/first-stage.sh "$data" "$work" models/url
cp "$work/rows/derived.txt" crates/links/lists/derived.txt
cargo run --release -p threatsift-tools -- established-hosts --from "$data" --out crates/links/lists
