#!/usr/bin/env bash
# Rebuilds weights.bin from sentences.txt: models/lures/recipe.sh DATA_DIR WORK_DIR, from the repository's root.
# It needs: pip install huggingface_hub numpy safetensors scikit-learn 'tokenizers<1' wordfreq zstandard
set -euo pipefail
mkdir -p "$2"
python tools/lure_model.py "$1" "$2/word-vectors.npz"
