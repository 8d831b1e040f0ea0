#!/usr/bin/env bash
# Scores, prunes and exports a tiny model with the Headscope that is installed under $1, and measures the export.
# $2 holds its share folder, if $1 does not.
set -euo pipefail
cli=$1/bin/headscope-cli
fixtures=${2:-$1}/share/headscope/fixtures
data=(--data "$fixtures/t5.tsv" --max-new-tokens 16)

if [[ -d $1/lib/headscope ]] && find "$1/lib/headscope" | grep -E '/lib(cuda|cupti|cublas|nv|mkl)'; then
    echo "These libraries may not be passed on."
    exit 1
fi
"$cli" eval --model "$fixtures/distilbert" --data /opt/reviews.parquet | grep -i accuracy
"$cli" eval --model "$fixtures/distilbert" --data /opt/reviews-mac.zip | grep -i accuracy

rm -rf work.headscope pruned
"$cli" heads --score ablation --model "$fixtures/t5" "${data[@]}" --study work.headscope >/dev/null
"$cli" prune --remove 25% --model "$fixtures/t5" "${data[@]}" --study work.headscope --out pruned --format compact >/dev/null
"$cli" eval --model pruned "${data[@]}" | grep BLEU
