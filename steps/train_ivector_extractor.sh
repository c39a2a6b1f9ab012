#!/usr/bin/env bash
# Train an i-vector extractor: compute each utterance's statistics once, then run EM over them in parallel jobs.
#
# Usage: steps/train_ivector_extractor.sh [options] <data-dir> <ubm-dir> <extractor-dir>
#  e.g.: steps/train_ivector_extractor.sh --ivector-dim 200 data/train exp/ubm exp/ivectors

ivector_dim=  # As for train_ivector_extractor.py; lowered if the UBM is too small for so many
num_iters=  # As for train_ivector_extractor.py
# shellcheck source=utils/step.sh
. "$(dirname "$0")/../utils/step.sh"
data=$1 ubm=$2 dir=$3

require_files "$ubm/final.dubm"
model_input "$data" "$ubm"
pass_on --ivector-dim="$ivector_dim"
: "${num_iters:=$(python3 -c 'from sv.models.ivectors import IvectorSettings as s; print(s.num_iters)')}"
[[ $num_iters =~ ^(0|[1-9][0-9]*)$ ]] || die "--num-iters must be a whole number, not '$num_iters'"
rm -f "$dir/final.ie"

models=() sums=()
for ((iter = 0; iter < num_iters; iter++)); do models+=("$dir/$iter.ie"); done
models+=("$dir/final.ie")
for ((job = 1; job <= nj; job++)); do sums+=("$dir/em/$job.acc"); done

launch "$dir/log/init.log" \
  train_ivector_extractor.py "${input[@]}" --job=1/1 "${passed[@]}" --shrink --num-iters=0 \
  "$ubm/final.dubm" "scp:$data/feats.scp" "${models[0]}"
show_warnings "$dir/log/init.log"
mkdir -p "$dir/em"
launch JOB=1:"$nj" "$dir/log/stats.JOB.log" \
  compute_utterance_stats.py "${input[@]}" "$ubm/final.dubm" "scp:$data/feats.scp" "ark:$dir/em/stats.JOB.ark"

for ((iter = 0; iter < num_iters; iter++)); do
  launch JOB=1:"$nj" "$dir/log/acc.$iter.JOB.log" \
    acc_ivector_stats.py "${models[iter]}" "ark:$dir/em/stats.JOB.ark" "$dir/em/JOB.acc"
  launch_threaded "$dir/log/update.$iter.log" \
    update_ivector_extractor.py "${models[iter]}" "${models[iter + 1]}" "${sums[@]}"
  rm -f "${models[iter]}"{,.json}
done
rm -r "$dir/em"

log "trained $dir/final.ie"
