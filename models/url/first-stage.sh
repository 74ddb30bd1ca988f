#!/usr/bin/env bash
# The last part of recipe.sh: models/url/first-stage.sh DATA_DIR WORK_DIR OUT_DIR, from the repository's root.
# It distils WORK_DIR/updated into a network on n-grams, which takes the place of that model's linear n-grams for
# phishing. It takes about five minutes on one core. TOOLS may name a built threatsift-tools.
set -euo pipefail
data=$1 work=$2 out=$3

python tools/url_update.py network-rows "$data" "$work/rows" "$work/update"
${TOOLS:-cargo run --release -p threatsift-tools --} url-network --teacher "$work/updated" --rows "$work/update" --out "$out"
